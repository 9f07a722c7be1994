#include "consumer/archive/reader.h"

#include "base/error.h"
#include "consumer/limits.h"
#include "tests/support/testing.h"

#define STORY(title) "{\"date\":\"2023-10-01\",\"title\":\"" title "\"}"

/* A pipe that falls idle after every few bytes, so that chunks are cut wherever they can be. */
typedef struct {
    Stream stream;
    Slice rest;
    size_t step;
    bool idle;
} Drip;

static StreamStatus drip_pull(Stream *stream, Buffer *out, size_t size,
                              G_GNUC_UNUSED GError **error)
{
    Drip *drip = (Drip *)stream;
    size = MIN(MIN(size, drip->step), drip->rest.length);
    if (size == 0)
        return STREAM_END;
    if ((drip->idle = !drip->idle) && drip->step != SIZE_MAX)
        return STREAM_IDLE;
    buffer_append(out, drip->rest.data, size);
    drip->rest = (Slice){drip->rest.data + size, drip->rest.length - size};
    return STREAM_READ;
}

typedef struct {
    InputFormat *input_format;
    GString *found;
    uint64_t line;
    size_t largest_chunk;
} StoryContext;

static void accept_record(void *context, const Record *record, G_GNUC_UNUSED Slice raw)
{
    StoryContext *reading = context;
    g_string_append_printf(reading->found, "%d:%.*s ", (int)reading->line,
                           (int)record->title.length, record->title.data);
}

static void reject_record(void *context, G_GNUC_UNUSED Slice raw, const char *kind,
                          G_GNUC_UNUSED const char *reason)
{
    StoryContext *reading = context;
    g_string_append_printf(reading->found, "%d:!%s ", (int)reading->line, kind);
}

static bool take_chunk(void *context, Chunk *chunk, G_GNUC_UNUSED GError **error)
{
    StoryContext *reading = context;
    g_autoptr(Decoder) decoder = decoder_take(reading->input_format);
    reading->largest_chunk = MAX(reading->largest_chunk, chunk->text.length);
    chunk_decode(chunk, decoder, &(RecordSink){accept_record, reject_record, reading},
                 &reading->line);
    chunk_free(chunk);
    return true;
}

/* Each record's line and title, and then any error. */
static char *read_all(Slice text, const char *encoding, size_t step, size_t *largest_chunk)
{
    g_autoptr(InputFormat) input_format =
        input_format_new(&(InputOptions){.encoding = encoding}, NULL);
    StoryContext reading = {.input_format = input_format, .found = g_string_new("")};
    Drip drip = {.stream.pull = drip_pull, .rest = text, .step = step};
    ReaderConfig config = {.rules = input_format_rules(input_format),
                           .from_pipe = step != SIZE_MAX,
                           .take = take_chunk,
                           .context = &reading};
    g_autoptr(GError) error = NULL;
    if (!reader_read(&config, &drip.stream, "name", &error))
        g_string_append(reading.found, error->message);
    stream_clear(&drip.stream);
    if (largest_chunk)
        *largest_chunk = reading.largest_chunk;
    return g_strchomp(g_string_free(reading.found, FALSE));
}

static void check_encoded(Slice text, const char *encoding, const char *pattern)
{
    const size_t steps[] = {SIZE_MAX, 1, 2, 7, 31};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autofree char *found = read_all(text, encoding, steps[i], NULL);
        if (!g_pattern_match_simple(pattern, found))
            fail_msg("%s\nin steps of %zu gave\n%s\nand not\n%s", text.data, steps[i], found,
                     pattern);
    }
}

static void check(const char *text, const char *pattern)
{
    check_encoded(slice_of(text), NULL, pattern);
}

static void json_is_read_in_any_layout(NO_STATE)
{
    check("\xef\xbb\xbf" STORY("a") "\r\n \r\n" STORY("b"), "1:a 3:b");
    check(STORY("a") "\r" STORY("b") "\r", "1:a 1:b");
    check("```json\n// remark\n" STORY("a") ",\n" STORY("b") "\n```\n", "3:a 4:b");
    check("[" STORY("a") ",\n" STORY("]\\\"}") "]", "1:a 2:]\"}");
    check("// remark\n[\n {\n  \"date\": \"2023-10-01\",\n  \"title\": \"a\"\n },\n" STORY(
              "b") ",\n]\n",
          "3:a 7:b");
    check("{\n\"date\":\"2023-10-01\",\"title\":\"a\"\n}\n{\n\"posts\":[" STORY("b") "]\n}",
          "1:a 4:b");
    check("{\"posts\":[" STORY("a") ",\n" STORY("b") "]}\n", "1:a 1:b");
    check("[]", "");
    check("[]\n", "");
    check(" \n", "");
}

static void broken_json_is_placed_and_passed(NO_STATE)
{
    check(STORY("a") "\n{\"title\":\"x\\u12\n[]\nwords\n" STORY("b"),
          "1:a 2:!json 3:!shape 4:!json 5:b");
    check("{\"title\":\"cut\n" STORY("a") "\n" STORY("b"), "1:!json 2:a 3:b");
    check("some\nmore\nodd\nwords\n" STORY("a") "\n", "1:!json * 4:!json 5:a");
    check("[\n" STORY("a") ",\n{\"title\":\"cut", "2:a 3:!json");
    check("[\n" STORY("a") ",\n", "2:a *bracket still open*");
    check("{\n\"articles\":[\n" STORY("a") ",\n{\"tit", "3:a 4:!json");
}

static void tables_are_read_as_people_save_them(NO_STATE)
{
    check("date,title\n2023-10-01,\"a,\"\"b\"\"\nc\"\r\n\r\n,,\n2023-10-01, d ",
          "2:a,\"b\"\nc 6:d");
    check("sep=;\rDate ;Title ;\r2023-10-01; \"a;b\" ;\r", "*:a;b");
    check("Export\nDate,2024-01-01\n\ntitle|date\na|2023-10-01\ntitle|date\nb|2023-10-01\n",
          "5:a 7:b");
    check("date\ttitle\ttext\n2023-10-01\t\"a\" said b\tx, y\n2023-10-01\t\"open\n",
          "2:\"a\" said b 3:\"open");
    check("date\ttitle\n2023-10-01\t\"a\r\n2023-10-01\tb\n2023-10-01\t5\"\n2023-10-01\t\"c\nd\"\n",
          "2:\"a 3:b 4:5\" 5:c\nd");
    check(",title,title,date\n0,a,b,2023-10-01\n", "2:a");
    check("date,title\n2023-10-01,a,b\nTotal,2\n2023-10-01,c\n2023-10-01,\"cut",
          "2:!shape 3:!time 4:c 5:!shape");
    check("date,title\n", "");
}

static void a_file_that_cannot_work_says_why(NO_STATE)
{
    check("when,title\n2023-10-01,a\n", "*the time;*\"when\", \"title\"*--field time=*");
    check("date;words\n2023-10-01;a, b, c\n",
          "*title or body;*\"date\", \"words\"*--field title=*");
    check("20200102\tCNN\t320\ta\t1\tS\n", "*--input ngrams");
    check("<?xml version=\"1.0\"?>\n<nitf>a, b</nitf>\n", "*XML*");
    check("just words\n", "*neither JSON nor a table*");
}

static void other_encodings_are_named_not_guessed(NO_STATE)
{
    const char *const encodings[] = {"GB18030", "UTF-16"};
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        gsize length = 0;
        g_autofree char *text = g_convert("日期,标题\n2018年5月11日,京天利\n", -1, encodings[i],
                                          "UTF-8", NULL, &length, NULL);
        check_encoded((Slice){text, length}, encodings[i], "2:京天利");
        check_encoded((Slice){text, length}, NULL, "*--encoding*");
    }
    check("date,title\n2023-10-01,caf\xe9\n2023-10-01,b\n", "2:!encoding 3:b");
    check_encoded(slice_of("date,title\n2023-10-01,\x81\n2023-10-01,caf\xe9"), "Windows-1252",
                  "2:!encoding 3:café");
}

static void a_large_reply_streams(NO_STATE)
{
    g_autofree char *filler = g_strnfill(1000, 'x');
    g_autoptr(GString) text = g_string_new("{\"took\":1,\"tags\":[{\"a\":1}],\"hits\":{\"hits\":[");
    g_autoptr(GString) expected = g_string_new("");
    for (int i = 0; text->len < 3 * LIMIT_RECORD_BYTES; i++) {
        g_string_append_printf(text,
                               "%s{\"_source\":{\"date\":20231001,\"title\":%d,\"x\":\"%s\"}}",
                               i ? "," : "", i, filler);
        g_string_append_printf(expected, "1:%d ", i);
    }
    g_string_append(text, "]},\"after\":{\"title\":\"no\"}}" STORY("last"));
    size_t largest_chunk = 0;
    g_autofree char *found =
        read_all((Slice){text->str, text->len}, NULL, SIZE_MAX, &largest_chunk);
    assert_string_equal(found, g_string_append(expected, "1:last")->str);
    assert_true(largest_chunk <= 2 * LIMIT_RECORD_BYTES);
}

static void an_endless_record_is_cut_off_and_the_next_is_read(NO_STATE)
{
    const char *const cases[][3] = {
        {STORY("a") "\n{\"title\":\"", "\"}\n" STORY("b"), "1:a 2:!size 3:b"},
        {"[" STORY("a") ",\n{\"title\":\"", "\"},\n" STORY("b") "]", "1:a 2:!size 3:b"},
        {"date,title\n2023-10-01,a\n2023-10-01,", "\n2023-10-01,b", "2:a 3:!size 4:b"},
    };
    g_autofree char *filler = g_strnfill(LIMIT_KEPT_BYTES + LIMIT_RECORD_BYTES, 'x');
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(cases[i][0], filler, cases[i][1], NULL);
        size_t largest_chunk = 0;
        g_autofree char *found = read_all(slice_of(text), NULL, SIZE_MAX, &largest_chunk);
        assert_string_equal(found, cases[i][2]);
        assert_true(largest_chunk < strlen(filler));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_is_read_in_any_layout),
        cmocka_unit_test(broken_json_is_placed_and_passed),
        cmocka_unit_test(tables_are_read_as_people_save_them),
        cmocka_unit_test(a_file_that_cannot_work_says_why),
        cmocka_unit_test(other_encodings_are_named_not_guessed),
        cmocka_unit_test(a_large_reply_streams),
        cmocka_unit_test(an_endless_record_is_cut_off_and_the_next_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
