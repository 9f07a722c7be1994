#include "consumer/record/ingest.h"

#include "index/limits.h"
#include "tests/consumer/record/decoding.h"

static RecordVersion version_of(InputOptions options, const char *message)
{
    g_auto(Result) result = ingest(options, message);
    assert_true(result.frame->len > 0);
    return result.version;
}

static bool same_identity(InputOptions options, const char *a, const char *b)
{
    return identity_compare(version_of(options, a).identity, version_of(options, b).identity) == 0;
}

static void the_reference_record_keeps_its_text_once(NO_STATE)
{
    const char *message =
        "{" TIME ", \"mediaSource\": \"S\", \"newsUrl\": \"u\", \"title\": \"T\", "
        "\"contentTxt_disp\": \"a\\n\\\"b\\\\\", \"industryName\": \"I\", \"host\": \"h\", "
        "\"n\": 1.50, \"_ext\": {\"copy\": [\"T\"]}, \"contentTxt\": \"a\\n\\\"b\\\\\"}";
    g_auto(Result) result = ingest((InputOptions){0}, message);
    assert_string_equal(result.text->str, AT "|T|a\n\"b\\|u|source=S|industry=I|host=h\n");
    assert_string_equal(result.frame->str,
                        "{\"createTime\":\"\4 \5\""
                        ", \"mediaSource\": \"\6\", \"newsUrl\": \"\3\", \"title\": \"\1\", "
                        "\"contentTxt_disp\": \"\2\", \"industryName\": \"\7\", \"host\": \"\10\", "
                        "\"n\": 1.50, \"_ext\": {\"copy\": [\"\1\"]}, \"contentTxt\": \"\2\"}");
    assert_string_equal(result.restored->str, message);
}

static void common_feeds_need_no_options(NO_STATE)
{
    check("{\"source\":{\"id\":\"bbc\",\"name\":\"BBC\"},\"title\":\"T\",\"description\":\"D\","
          "\"publishedAt\":\"" AT "\",\"content\":null}",
          AT "|T|D||source=BBC");
    check("{\"title\":\"T\",\"description\":\"D\",\"publishedAt\":\"" AT
          "\",\"content\":\"C [+9 chars]\"}",
          AT "|T|D" TEXT_SEAM "C [+9 chars]|");
    check("{\"date_download\":\"2020-01-01\",\"date_publish\":\"" AT "\",\"description\":\"D\","
          "\"maintext\":\"M\",\"source_domain\":\"x.org\",\"language\":\"en\"}",
          AT "||D" TEXT_SEAM "M||source=x.org|host=x.org|lang=en");
    check("{\"thread\":{\"title\":\"other\",\"site\":\"x.org\"},\"title\":\"T\",\"published\":"
          "1696151453}",
          AT "|T|||source=x.org|host=x.org");
    check("{\"properties\":{\"title\":{\"stringValue\":\"T\"},\"published\":{\"stringValue\":\"" AT
          "\"}}}",
          AT "|T||");
    check("{\"Pub Date\":\"" AT
          "\",\"HEADLINE\":7,\"text\":[\"a\",\"b\"],\"category\":[\"x\",\" y \"]}",
          AT "|7|a\n\nb||industry=x|industry=y");
    check("{\"date\":\"2023-10-01\",\"time\":\"09:10:53\",\"title\":\"T\"}", AT "|T||");
    check("{\"date\":\"2023-10-01 00:00:00\",\"time\":\"09:10:53\",\"title\":\"T\"}", AT "|T||");
    check("{\"date\":\"" AT "\",\"time\":\"09:10\",\"published\":true,\"title\":\"T\"}", AT "|T||");
    check("{" TIME ",\"title\":\"first\",\"title\":\"last\"}", AT "|last||");
}

static void any_field_can_be_named(NO_STATE)
{
    InputOptions options = {.fields = LIST("time=a.0.when", "TITLE=b.c", "source=Wire"),
                            .tags = LIST("Who=people.name"),
                            .input_tz = "Asia/Shanghai"};
    check_with(options,
               "{\"a\":[{\"when\":\"2023-10-01 17:10:53\"}],\"b.c\":\"T\",\"title\":\"no\","
               "\"wire\":\"W\",\"people\":[{\"name\":\"x\"},{\"name\":\"y\"}]}",
               AT "|T|||source=W|who=x|who=y");
    check_with((InputOptions){.fields = LIST("title=text")}, "{" TIME ",\"text\":\"T\"}",
               AT "|T||");
    check_with((InputOptions){.fields = LIST("time=_source.w", "title=_source.t")},
               "{\"_source\":{\"w\":\"" AT "\",\"t\":\"T\"}}", AT "|T||");
    check_with((InputOptions){.encoding = "Windows-1252"}, GOOD("caf\xe9"), AT "|café||");
}

static void wrong_options_are_named(NO_STATE)
{
    const struct {
        InputOptions options;
        const char *message;
    } cases[] = {
        {{.fields = LIST("tittle=x")}, "the roles are time, source"},
        {{.fields = LIST("title")}, "ROLE=FIELD"},
        {{.fields = LIST("title=a", "title=b")}, "title twice"},
        {{.fields = LIST("source=a"), .tags = LIST("source=b")}, "source twice"},
        {{.tags = LIST("a b=x")}, "cannot name a tag"},
        {{.key = "url,"}, "--key"},
        {{.keep = "both"}, "last|first"},
        {{.input_tz = "Mars/Olympus"}, "--input-tz"},
        {{.default_time = "soon"}, "--default-time"},
        {{.time_format = "yyyy-MM-dd"}, "strptime"},
        {{.date_order = "dym"}, "dmy|mdy|ymd"},
        {{.encoding = "runes"}, "iconv -l"},
        {{.input = "ngrams", .key = "url"}, "fixed columns"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(input_format_new(&cases[i].options, &error));
        assert_non_null(strstr(error->message, cases[i].message));
    }
}

static void bad_records_are_rejected_with_their_cause(NO_STATE)
{
    check("{\"title\":\"x\\u12", "!json 15: not valid JSON: *column*");
    check("", "!shape 0: an empty message");
    check("[]", "!shape 2: an array without objects*");
    check("[1,2]", "!shape 5: an array without objects*");
    check("{\"a\":[1, ]}", "!json *a comma after the last item, at column 10");
    check("{\"date\":null,\"title\":\"T\"}", "!time *its field is empty*");
    check("{\"date\":[\"" AT "\",\"" AT "\"],\"title\":[\"a\",\"b\"]}", "!shape *whole columns*");
    check("null", "!shape 4: null*");
    check("]", "!json 1: *");
    check("// remark", "!json 9: *");
    check(GOOD("a") " and more", "!json 57: *");
    check("{" TIME ",\"title\":\"a\",\"n\":01234567890123456789012}", "!json *");
    check("{" TIME ",\"title\":\"a\",\"n\":[tru]}", "!json *");
    check(GOOD("caf\xe9"), "!encoding *--encoding*");
    check("{\"title\":\"T\",\"when\":{\"a\":1},\"items\":[]}",
          "!time *are: title, when.a, items.*--field time=*");
    check("{" TIME ",\"words\":\"W\"}", "!fields *are: createTime, words.*--field body=*");
    check("{\"date\":\"9999-01-01\",\"title\":\"T\"}", "!time *9999-01-01*2 days ahead");
    check("{\"date\":\"0201-03-04\",\"title\":\"T\"}", "!time *0201-03-04*before 1800");
    check("{\"date\":\"1800-01-01\",\"title\":\"T\"}", "1800-01-01T00:00:00Z|T||");
    check("{\"publishedAt\":\"1970-01-01T00:00:00Z\",\"title\":\"[Removed]\"}", "!time *removed*");
    check("{\"date\":\"6/9/2017\",\"title\":\"T\"}", "!date_order *6/9/2017*--date-order*");
    check_with((InputOptions){.default_time = AT}, "{\"title\":\"T\"}", AT "|T||");
    check_with((InputOptions){.default_time = AT}, "{\"title\":\"T\",\"date\":\"x\"}", "!time *");
}

static void what_strict_parsers_refuse_comes_back_unchanged(NO_STATE)
{
    const char *message =
        "{" TIME ",\"title\":\"Intel \\ud83d\",\"text\":\"\\ud83d\\ude00\\\\ud83d\","
        "\"id\":1234567890123456789012345,\"far\":[-1e999],\"nul\":\"\\u0000\"}";
    g_auto(Result) result = ingest((InputOptions){0}, message);
    assert_string_equal(result.text->str, AT "|Intel \uFFFD|😀\\ud83d|\n");
    assert_string_equal(result.frame->str,
                        "{\"createTime\":\"\4 \5\",\"title\":\"Intel \\ud83d\",\"text\":\"\2\","
                        "\"id\":1234567890123456789012345,\"far\":[-1e999],\"nul\":\"\\u0000\"}");
    g_auto(Result) python = ingest(
        (InputOptions){0}, "{\r\n  " TIME ",\n  \"title\": \"NaN\",\n  \"x\": [NaN, -Infinity]\n}");
    assert_string_equal(python.restored->str, "{" TIME ",\"title\": \"NaN\",\"x\": [null, null]}");
}

static void every_shape_of_message_is_opened(NO_STATE)
{
    const char *const shapes[] = {
        "[" GOOD("a") "," GOOD("b") "]",
        GOOD("a") "\r\n\r\n" GOOD("b") "\n",
        "\xef\xbb\xbf" GOOD("a") GOOD("b"),
        "[" GOOD("a") "," GOOD("b") ",]",
        "{\"status\":\"ok\",\"articles\":[" GOOD("a") "," GOOD("b") "]}",
        "{\"title\":\"A feed\",\"items\":[" GOOD("a") "," GOOD("b") "]}",
        "{" TIME
        ",\"title\":\"A feed\",\"description\":\"D\",\"items\":[" GOOD("a") "," GOOD("b") "]}",
        "{\"rss\":{\"channel\":{\"title\":\"A feed\",\"item\":[" GOOD("a") "," GOOD("b") "]}}}",
        "{\"timestamp\":1696151453,\"whatever\":[" GOOD("a") "," GOOD("b") "]}",
        "{\"hits\":{\"total\":2,\"hits\":[{\"_source\":" GOOD("a") "},{\"_source\":" GOOD(
            "b") "}]}}",
        "{\"schema\":{},\"payload\":" GOOD(
            "a") "}\n{\"payload\":{\"op\":\"c\",\"before\":null,\"after\":" GOOD("b") "}}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        check(shapes[i], AT "|a||\n" AT "|b||");
    check("{\"status\":\"ok\",\"articles\":[]}", "");
    check("{}", "");
    check(GOOD("a") "\n{}\n" GOOD("b"), AT "|a||\n" AT "|b||");
    check("{" TIME ",\"title\":\"a\",\"items\":[" GOOD("related") "]}", AT "|a||");
    check("{" TIME ",\"description\":\"a\",\"items\":[{\"price\":1}],\"docs\":[]}", AT "||a|");
}

static void a_broken_record_costs_only_itself(NO_STATE)
{
    const char *outcome = AT "|a||\n!json *\n" AT "|b||";
    check(GOOD("a") "\n{\"title\":\n" GOOD("b"), outcome);
    check("[" GOOD("a") ",{\"title\":tru}," GOOD("b") "]", outcome);
    check("[\n" GOOD("a") ",\n{\"title\":\"cut\n" GOOD("b") "\n]", outcome);
    check("{\"posts\":[" GOOD("a") ",{oops}," GOOD("b") "],\"next\":\"x\"}", outcome);
}

static void withdrawals_are_recognised(NO_STATE)
{
    check("{" TIME ",\"newsUrl\":\"u\",\"delFlag\":1}", "-" AT "|||u");
    check("{" TIME ",\"title\":\"a\",\"delFlag\":\"0\"}", AT "|a||");
    check("{\"guid\":\"g\",\"deleted\":true}", "-*|||");
    check("{\"op\":\"d\",\"source\":{\"name\":\"db\"},\"after\":null,\"before\":" GOOD("a") "}",
          "-" AT "|a||");
    check("{\"op\":\"u\",\"before\":" GOOD("a") ",\"after\":" GOOD("a") "}", AT "|a||");
    check("{\"op\":\"u\",\"before\":" GOOD("a") ",\"after\":" GOOD("b") "}",
          "-" AT "|a||\n" AT "|b||");
}

static void identity_follows_the_feed(NO_STATE)
{
    InputOptions usual = {0};
    InputOptions by_id = {.key = "id"};
    assert_false(same_identity(usual, GOOD("a"), GOOD("b")));
    assert_true(same_identity(usual, "{" TIME ",\"url\":\"u\",\"title\":\"a\"}",
                              "{\"date\":1696151453,\"link\":\"u\",\"title\":\"b\"}"));
    assert_false(same_identity(usual, "{" TIME ",\"url\":\"u\",\"source\":\"A\"}",
                               "{" TIME ",\"url\":\"u\",\"source\":\"B\"}"));
    assert_true(same_identity(usual, "{" TIME ",\"guid\":\"g\",\"title\":\"a\"}",
                              "{\"date\":\"2020-01-01\",\"guid\":\"g\",\"title\":\"b\"}"));
    assert_false(same_identity(usual,
                               "{" TIME ",\"url\":\"N/A\",\"guid\":\"NULL\",\"title\":\"a\"}",
                               "{" TIME ",\"url\":\"N/A\",\"guid\":\"NULL\",\"title\":\"b\"}"));
    assert_false(same_identity(by_id, "{" TIME ",\"title\":\"a\",\"id\":9007199254740992}",
                               "{" TIME ",\"title\":\"a\",\"id\":9007199254740993}"));
    assert_true(same_identity(by_id, "{" TIME ",\"title\":\"a\",\"id\":5}",
                              "{" TIME ",\"title\":\"b\",\"id\":\"5\"}"));
    check_with((InputOptions){.key = "source,id"}, "{" TIME ",\"title\":\"a\",\"source\":\"S\"}",
               "!fields *no id*");
    assert_int_equal(version_of(usual, GOOD("a")).flags, 0);
    assert_int_equal(version_of((InputOptions){.key = "title", .keep = "first"}, GOOD("a")).flags,
                     RECORD_FLOATING | RECORD_KEEP_FIRST | RECORD_TRUSTED);
    assert_int_equal(
        version_of(usual, "{" TIME ",\"title\":\"a\",\"updateTime\":\"" AT "\"}").updated,
        1696151453000);
    assert_true(same_identity((InputOptions){.default_time = "now"}, "{\"title\":\"a\"}",
                              "{\"title\":\"a\"}"));
}

static void content_ignores_spelling_but_not_values_or_options(NO_STATE)
{
    InputOptions usual = {0};
    const char *plain = "{" TIME ",\"title\":\"é/\",\"x\":[1,\"2\"]}";
    uint64_t content = version_of(usual, plain).content;
    assert_int_equal(
        content,
        version_of(usual, "{ \"x\" : [ 1, \"2\" ],\n\"title\":\"\\u00e9\\/\", " TIME "}").content);
    assert_int_not_equal(content,
                         version_of(usual, "{" TIME ",\"title\":\"é/\",\"x\":[\"2\",1]}").content);
    assert_int_not_equal(content,
                         version_of(usual, "{" TIME ",\"title\":\"é/\",\"x\":[1,2]}").content);
    assert_int_not_equal(content, version_of((InputOptions){.tags = LIST("x=x")}, plain).content);
}

static void check_padded(const char *before, const char *unit, size_t count, const char *closing,
                         const char *after, const char *pattern)
{
    g_autoptr(GString) message = g_string_new(before);
    for (size_t i = 0; i < count; i++)
        g_string_append(message, unit);
    for (size_t i = 0; *closing && i < count; i++)
        g_string_append(message, closing);
    check(g_string_append(message, after)->str, pattern);
}

static void limits_hold_at_their_edges(NO_STATE)
{
    const char *open = "{" TIME ",\"title\":\"a\",\"category\":";
    check_padded(open, "[", LIMIT_RECORD_DEPTH - 1, "]", "}", AT "|a||");
    check_padded(open, "[", LIMIT_RECORD_DEPTH, "]", "}", "!size *128 deep");
    check_padded("", "[", 100000, "]", "", "!size *128 deep");
    open = "{" TIME ",\"title\":\"a\",\"category\":[\"x\"";
    check_padded(open, ",\"x\"", LIMIT_RECORD_LABELS - 1, "", "]}", AT "|a||*");
    check_padded(open, ",\"x\"", LIMIT_RECORD_LABELS, "", "]}", "!size *limit is 256");
    open = "{" TIME ",\"title\":\"a\",\"x\":\"";
    size_t room = LIMIT_RECORD_BYTES - strlen(open) - 2;
    check_padded(open, "x", room, "", "\"}", AT "|a||");
    check_padded(open, "x", room + 1, "", "\"}", "!size 4194305: *4 MiB*");
}

static void ngram_rows_are_weighted_titles(NO_STATE)
{
    InputOptions ngrams = {.input = "ngrams"};
    g_auto(Result) result = ingest(ngrams, "20200102\tCNN\t0320\tat&t \"deal\t17\tNew \"Day\"\r\n");
    assert_string_equal(result.text->str,
                        "2020-01-02T03:20:00Z|at&t \"deal|||source=CNN|show=New \"Day\"|"
                        "industry=New \"Day\"|words=2\n");
    assert_string_equal(result.restored->str,
                        "{\"DATE\":20200102,\"STATION\":\"CNN\",\"HOUR\":320,"
                        "\"NGRAM\":\"at&t \\\"deal\",\"COUNT\":17,\"SHOW\":\"New \\\"Day\\\"\"}");
    assert_int_equal(result.weight, 17);
    check_with(ngrams, "DATE\tSTATION\n20200102\t\t10\ta\t1", "2020-01-02T00:10:00Z|a|||words=1");
    check_with(ngrams,
               "20200230\tA\t0\ta\t1\n20200102\tA\t960\ta\t1\n20200102\tA\t0\ta\t0\n"
               "20200102\tA\t0\ta b c d e f\t1\n" GOOD("a"),
               "!time *DATE*\n!time *HOUR*\n!fields *COUNT*\n!fields *NGRAM*\n!shape *");
    assert_true(same_identity(ngrams, "20200102\tA\t10\ta\t1\tS", "20200102\tA\t0010\ta\t2\tS"));
    assert_false(same_identity(ngrams, "20200102\tA\t10\ta\t1\tS", "20200102\tA\t10\ta\t1\tT"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_record_keeps_its_text_once),
        cmocka_unit_test(common_feeds_need_no_options),
        cmocka_unit_test(any_field_can_be_named),
        cmocka_unit_test(wrong_options_are_named),
        cmocka_unit_test(bad_records_are_rejected_with_their_cause),
        cmocka_unit_test(what_strict_parsers_refuse_comes_back_unchanged),
        cmocka_unit_test(every_shape_of_message_is_opened),
        cmocka_unit_test(a_broken_record_costs_only_itself),
        cmocka_unit_test(withdrawals_are_recognised),
        cmocka_unit_test(identity_follows_the_feed),
        cmocka_unit_test(content_ignores_spelling_but_not_values_or_options),
        cmocka_unit_test(limits_hold_at_their_edges),
        cmocka_unit_test(ngram_rows_are_weighted_titles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
