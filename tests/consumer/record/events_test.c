/* The events of Debezium and of Bluesky's Jetstream. */
#include "tests/consumer/record/decoding.h"

#define EVENT(op, before, after)                                                                   \
    "{\"before\":" before ",\"after\":" after                                                      \
    ",\"source\":{\"connector\":\"postgresql\",\"name\":\"db\"},\"op\":\"" op                      \
    "\",\"ts_ms\":1700000000000}"
#define MONGO(op, after)                                                                           \
    "{\"before\":null,\"after\":" after ",\"source\":{\"connector\":\"mongodb\"},\"op\":\"" op "\"}"
#define IN_STRING(text) "\\\"" text "\\\""
#define ROW "{\"id\":7," TIME ",\"title\":\"a\"}"
#define CHECK_ALL(options, pattern, ...)                                                           \
    check_all(options, (Message[]){__VA_ARGS__}, G_N_ELEMENTS(((Message[]){__VA_ARGS__})), pattern)

static const InputOptions usual = {0};
static const InputOptions by_id = {.key = "id"};

static void assert_withdraws(InputOptions options, const char *insert, Message delete)
{
    g_auto(Result) inserted = ingest(options, insert);
    g_auto(Result) deleted = ingest_all(options, &delete, 1);
    assert_true(inserted.frame->len > 0 && !(inserted.version.flags & RECORD_WITHDRAWN));
    assert_true(deleted.version.flags & RECORD_WITHDRAWN);
    assert_int_equal(identity_compare(inserted.version.identity, deleted.version.identity), 0);
}

static void a_delete_with_only_the_key_needs_the_key_option(NO_STATE)
{
    const char *const deletes[] = {
        EVENT("d", JSON({"id" : 7}), "null"),
        EVENT("d", JSON({"id" : 7, "createTime" : null, "title" : null}), "null"),
        EVENT("d", JSON({"id" : 7, "createTime" : 0, "title" : "", "newsUrl" : ""}), "null"),
        EVENT("d", JSON({"id" : 7, "createTime" : "1970-01-01T00:00:00.000000Z", "title" : ""}),
              "null"),
        EVENT("d", "{\"id\":7," TIME ",\"title\":\"\"}", "null"),
        JSON({"id" : 7, "createTime" : 0, "title" : "", "__deleted" : "true"}),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(deletes); i++) {
        assert_withdraws(by_id, EVENT("c", "null", ROW), (Message){.value = deletes[i]});
        check(deletes[i], "!fields *--key id *");
    }
    check(EVENT("d", JSON({"views" : 0, "news_id" : 7}), "null"), "!fields *--key news_id *");
    check(EVENT("u", JSON({"id" : 7, "createTime" : 0, "title" : ""}), ROW), AT "|a||");
    assert_withdraws(usual, EVENT("r", "null", ROW), (Message){.value = EVENT("d", ROW, "null")});
}

static void any_deletion_flag_withdraws(NO_STATE)
{
    check("{" TIME "," JSON("title" : "a", "delFlag" : 0, "__deleted" : "true") "}", "-" AT "|a||");
    check("{" TIME "," JSON("title"
                            : "a", "deleted"
                            : true, "__deleted"
                            : "false") "}",
          "-" AT "|a||");
    check("{" TIME "," JSON("title" : "a", "__op" : "d") "}", "-" AT "|a||");
    check("{" TIME "," JSON("title" : "a", "delFlag" : 0, "__deleted" : "false") "}", AT "|a||");
    check_with((InputOptions){.fields = LIST("deleted=gone")},
               "{" TIME "," JSON("title"
                                 : "a", "gone" : 0, "__deleted"
                                 : "true") "}",
               "-" AT "|a||");
}

static void a_tombstone_counts_only_where_it_is_the_only_trace(NO_STATE)
{
    const char *key = JSON({"schema" : {}, "payload" : {"id" : 7}});
    CHECK_ALL(usual, "-" AT "|a||", {EVENT("d", ROW, "null"), key}, {NULL, key}, {NULL, "7"},
              {"null", NULL}, {JSON({"schema" : null, "payload" : null}), NULL});
    assert_withdraws(by_id, ROW, (Message){NULL, key});
    CHECK_ALL(usual, AT "|a||\n!fields *--key id *\n!tombstone *", {ROW, key}, {NULL, key},
              {NULL, "7"});
}

static void check_typed(const char *type, const char *value, const char *time)
{
    g_autofree char *schema = g_strdup_printf("\"fields\":[{\"type\":\"int64\",\"name\":\"io."
                                              "debezium.time.%s\",\"field\":\"createTime\"}]",
                                              type);
    g_autofree char *row = g_strdup_printf("{\"createTime\":%s,\"title\":\"a\"}", value);
    g_autofree char *flat = g_strdup_printf("{\"schema\":{%s},\"payload\":%s}", schema, row);
    g_autofree char *event =
        g_strdup_printf("{\"schema\":{\"fields\":[{%s,\"field\":\"after\"}]},\"payload\":" EVENT(
                            "c", "null", "%s") "}",
                        schema, row);
    g_autofree char *pattern = g_strconcat(time, "|a||", NULL);
    check_with((InputOptions){.input_tz = "Asia/Shanghai"}, flat, pattern);
    check_with((InputOptions){.input_tz = "Asia/Shanghai"}, event, pattern);
}

static void typed_times_are_clocks_without_a_zone(NO_STATE)
{
    check_typed("Timestamp", "1698069900000", "2023-10-23T06:05:00Z");
    check_typed("MicroTimestamp", "1698069900000000", "2023-10-23T06:05:00Z");
    check_typed("NanoTimestamp", "1698069900000000000", "2023-10-23T06:05:00Z");
    check_typed("IsoTimestamp", "\"2023-10-23T14:05:00Z\"", "2023-10-23T06:05:00Z");
    check_typed("Timestamp", "-14182940000", "1969-07-20T12:17:40Z");
    check_typed("Date", "19653", "2023-10-22T16:00:00Z");
    check_typed("ZonedTimestamp", "\"2023-10-23T14:05:00Z\"", "2023-10-23T14:05:00Z");
    check(EVENT("c", "null", JSON({"date" : 19653, "title" : "a"})), "2023-10-23T00:00:00Z|a||");
    check(JSON({
              "schema" : {
                  "fields" : [
                      {"name" : "io.debezium.time.Date", "field" : "date"},
                      {"name" : "io.debezium.time.MicroTime", "field" : "time"}
                  ]
              },
              "payload" : {"date" : 19631, "time" : 33053000000, "title" : "a"}
          }),
          AT "|a||");
}

static void a_mongodb_document_is_read_from_its_string(NO_STATE)
{
    const char *insert = MONGO(
        "c", "\"{" IN_STRING("_id") ": {" IN_STRING("$oid") ": " IN_STRING("65a1") "}," IN_STRING(
                 "title") ": 1," IN_STRING("date") ": {" IN_STRING("$date") ": 1696151453000}}\"");
    check(insert, AT "|1||");
    check(
        MONGO("u",
              "\"{" IN_STRING("title") ": 2," IN_STRING("date") ": {" IN_STRING(
                  "$date") ": {" IN_STRING("$numberLong") ": " IN_STRING("1696151453000") "}}}\""),
        AT "|2||");
    Message delete = {MONGO("d", "null"), JSON({"id" : "{\"$oid\": \"65a1\"}"})};
    assert_withdraws((InputOptions){.key = "_id"}, insert, delete);
    check_all(usual, &delete, 1, "!fields *--key _id *");
    check(delete.value, "!shape *delete*key*");
    check(MONGO("u", "null"), "!shape *capture.mode*");
}

static void events_without_a_row_are_named_or_passed_over(NO_STATE)
{
    check(EVENT("t", "null", "null"), "!shape *truncate*");
    check(JSON({"op" : "t", "ts_ms" : 1}), "!shape *truncate*");
    check(JSON({"ts_ms" : 1700000000000}), "");
    check(JSON({"schema" : {"type" : "struct"}, "payload" : {"ts_ms" : 1700000000000}}), "");
    check(JSON({"status" : "BEGIN", "id" : "571:53195829", "event_count" : null}), "");
    check(JSON({"status" : "END", "id" : "571", "data_collections" : [ {"event_count" : 1} ]}), "");
    check(JSON({"source" : {}, "databaseName" : "d", "ddl" : "DROP TABLE t", "tableChanges" : []}),
          "");
    check(JSON({"op" : "m", "source" : {}, "message" : {"prefix" : "p", "content" : "YQ=="}}), "");
    check(JSON({"status" : "error", "id" : "571"}), "!time *");
}

#define COMMIT(did, operation, collection, rest)                                                   \
    "{\"did\":\"" did                                                                              \
    "\",\"time_us\":1696151460000000,\"kind\":\"commit\",\"commit\":{\"operation\":\"" operation   \
    "\",\"collection\":\"app.bsky.feed." collection "\",\"rkey\":\"3k\"" rest "}}"
#define POST(time, rest)                                                                           \
    COMMIT("did:plc:a", "create", "post",                                                          \
           ",\"record\":{\"createdAt\":\"" time "\",\"text\":\"Oil\"" rest "}")

static void jetstream_gives_posts_and_their_deletes(NO_STATE)
{
    check(POST(AT, ",\"langs\":[\"en\"]"),
          AT "||Oil|https://bsky.app/profile/did:plc:a/post/3k|source=did:plc:a|lang=en");
    check(POST(AT, ",\"embed\":{\"external\":{\"title\":\"Gas\"}}"), AT "||Oil" TEXT_SEAM "Gas|*");
    check(POST("2999-01-01T00:00:00Z", ""), "2023-10-01T09:11:00Z||Oil|*");
    assert_withdraws(usual, POST(AT, ""),
                     (Message){.value = COMMIT("did:plc:a", "delete", "post", "")});
    check(COMMIT("did:plc:a", "delete", "like", ""), "");
    check(COMMIT("did:plc:a", "create", "repost", ",\"record\":{\"createdAt\":\"" AT "\"}"), "");
    check(JSON({"did" : "d", "time_us" : 1, "kind" : "account", "account" : {"active" : true}}),
          "");
}

static void without_a_schema_a_timestamp_has_no_zone(NO_STATE)
{
    InputOptions options = {.input_tz = "Asia/Shanghai"};
    check_with(options, "{\"op\":\"c\",\"after\":{\"title\":\"T\",\"createTime\":1698069900000}}",
               "2023-10-23T06:05:00Z|T||");
    check_with(options,
               "{\"op\":\"c\",\"after\":{\"title\":\"T\",\"createTime\":1698069900000000}}",
               "2023-10-23T06:05:00Z|T||");
    check_with(options,
               "{\"op\":\"c\",\"after\":{\"title\":\"T\",\"createTime\":1698069900000000000}}",
               "2023-10-23T06:05:00Z|T||");
    check_with(options,
               "{\"op\":\"c\",\"after\":{\"title\":\"T\",\"createTime\":{\"long\":1698069900000}}}",
               "2023-10-23T06:05:00Z|T||");
    check_with(options, "{\"op\":\"c\",\"after\":{\"title\":\"T\",\"createTime\":1698041100}}",
               "2023-10-23T06:05:00Z|T||");
    check_with(options,
               "{\"op\":\"c\",\"after\":{\"title\":\"T\",\"createTime\":\"2023-10-23T06:05:00Z\"}}",
               "2023-10-23T06:05:00Z|T||");
    check_with(options,
               "{\"op\":\"c\",\"after\":{\"title\":\"T\",\"_id\":1,\"createTime\":{\"$date\":"
               "1698041100000}}}",
               "2023-10-23T06:05:00Z|T||");
}

#define BINLOG(type, members)                                                                      \
    "{\"database\":\"d\",\"table\":\"t\",\"type\":\"" type "\",\"ts\":1700000000," members "}"

static void maxwell_and_canal_are_read_as_changes(NO_STATE)
{
    check(BINLOG("insert", "\"data\":" ROW), AT "|a||");
    check(BINLOG("delete", "\"data\":" ROW), "-" AT "|a||");
    check(BINLOG("update", "\"data\":" ROW ",\"old\":{\"title\":\"b\"}"),
          "-" AT "|b||\n" AT "|a||");
    check(BINLOG("DELETE", "\"sql\":\"\",\"old\":null,\"data\":[" ROW "," ROW "]"),
          "-" AT "|a||\n-" AT "|a||");
    check(BINLOG("UPDATE", "\"data\":[" ROW "," ROW "],\"old\":[{\"id\":7},{\"title\":\"b\"}]"),
          AT "|a||\n-" AT "|b||\n" AT "|a||");
    check(BINLOG("TRUNCATE", "\"data\":null,\"sql\":\"TRUNCATE t\""), "!shape *truncate*");
    check(BINLOG("ALTER", "\"data\":null,\"sql\":\"ALTER TABLE t\""), "");
    check(BINLOG("bootstrap-start", "\"data\":{}"), "");
    check_with((InputOptions){.input_tz = "Asia/Shanghai"},
               BINLOG("insert", "\"data\":{\"title\":\"T\",\"createTime\":1698041100000}"),
               "2023-10-23T06:05:00Z|T||");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_delete_with_only_the_key_needs_the_key_option),
        cmocka_unit_test(any_deletion_flag_withdraws),
        cmocka_unit_test(a_tombstone_counts_only_where_it_is_the_only_trace),
        cmocka_unit_test(typed_times_are_clocks_without_a_zone),
        cmocka_unit_test(a_mongodb_document_is_read_from_its_string),
        cmocka_unit_test(events_without_a_row_are_named_or_passed_over),
        cmocka_unit_test(maxwell_and_canal_are_read_as_changes),
        cmocka_unit_test(jetstream_gives_posts_and_their_deletes),
        cmocka_unit_test(without_a_schema_a_timestamp_has_no_zone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
