#include "consumer/record/format1.h"

#include "tests/consumer/record/decoding.h"

typedef struct {
    Decoder *decoder;
    char *found;
} Reading;

static void describe(void *context, const Record *record, G_GNUC_UNUSED Slice raw)
{
    Reading *reading = context;
    Format1Reading old;
    format1_read(reading->decoder, record, &old);
    char time[CALENDAR_TEXT_SIZE] = "undated";
    if (old.dated)
        calendar_format(old.time, NULL, time);
    reading->found =
        g_strdup_printf("%s|%.*s|%.*s|%.*s|%.*s", time, (int)old.source.length, old.source.data,
                        (int)old.url.length, old.url.data, (int)old.title.length, old.title.data,
                        (int)old.body.length, old.body.data);
}

static void check_old(const char *message, const char *expected)
{
    InputOptions options = {.input_tz = "Asia/Shanghai", .default_time = "2020-01-01"};
    g_autoptr(InputFormat) input_format = input_format_new(&options, NULL);
    g_autoptr(Decoder) decoder = decoder_take(input_format);
    Reading reading = {.decoder = decoder};
    ingest_message(decoder, slice_of(message), 0, &(RecordSink){describe, NULL, &reading});
    assert_non_null(reading.found);
    assert_string_equal(reading.found, expected);
    g_free(reading.found);
}

static void the_body_was_one_field(NO_STATE)
{
    check_old(JSON({"abstract" : "Oil", "lead_paragraph" : "Gas"}), "undated||||Oil");
    check_old(JSON({"description" : "Oil", "content" : "Gas [+9 chars]"}),
              "undated||||Oil\n\nGas [+9 chars]");
    check_old(JSON({"subtitle" : "Oil", "text" : [ "Gas", "Tin" ]}), "undated||||Gas\n\nTin");
}

static void newer_names_were_unknown(NO_STATE)
{
    check_old(JSON({
                  "发布时间戳" : 1696151453,
                  "media_name" : "W",
                  "story_url" : "u",
                  "標題" : "T",
                  "text" : "B"
              }),
              "undated||||B");
    check_old(JSON({"media_name" : "W", "thread" : {"site" : "x"}, "title" : "T"}),
              "undated|x||T|");
}

static void values_were_taken_as_they_stood(NO_STATE)
{
    check_old(JSON({"id_str" : "1", "source" : "web", "text" : "B"}), "undated|web|||B");
    check_old(JSON({"published" : "1970-01-01T00:00:00Z", "date" : 1696151453, "text" : "B"}),
              "1970-01-01T00:00:00Z||||B");
    check_old(
        JSON({
            "schema" : {"fields" : [ {"name" : "io.debezium.time.Timestamp", "field" : "time"} ]},
            "payload" : {"time" : 1696151453000, "text" : "B"}
        }),
        AT "||||B");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_body_was_one_field),
        cmocka_unit_test(newer_names_were_unknown),
        cmocka_unit_test(values_were_taken_as_they_stood),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
