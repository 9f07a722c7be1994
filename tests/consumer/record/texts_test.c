#include "tests/consumer/record/decoding.h"

/* `fields` are those of a record besides its time and title. */
static void check_body_with(InputOptions options, const char *fields, const char *body)
{
    g_autofree char *message =
        g_strconcat("{" TIME ",\"title\":\"Acme wins its case\",", fields, "}", NULL);
    g_autofree char *expected = g_strconcat(AT "|Acme wins its case|", body, "|\n", NULL);
    g_auto(Result) result = ingest(options, message);
    assert_string_equal(result.text->str, expected);
    assert_string_equal(result.restored->str, message);
}

static void check_body(const char *fields, const char *body)
{
    check_body_with((InputOptions){0}, fields, body);
}

static void every_text_is_in_the_body_with_summaries_first(NO_STATE)
{
    check_body(JSON("abstract"
                    : "Oil fell.", "lead_paragraph"
                    : "Gas rose in Texas."),
               "Oil fell.\n\nGas rose in Texas.");
    check_body(JSON("content"
                    : "Gas rose.", "description"
                    : "Oil fell."),
               "Oil fell.\n\nGas rose.");
    check_body(JSON("content:encoded"
                    : "<p>Gas</p>", "summary"
                    : "Oil", "subtitle"
                    : "Tin"),
               "Oil\n\nTin\n\n<p>Gas</p>");
    check_body(JSON("subtitle" : "Tin"), "Tin");
    check_body(JSON("fields"
                    : {"trailText" : "Oil", "bodyText" : [ "Gas", "Tin" ]}),
               "Oil\n\nGas\n\nTin");
    check_body(JSON("headline" : "A win", "text" : "Gas"), "A win\n\nGas");
    check_body(JSON("正文" : "油价上涨", "摘要" : "天然气"), "天然气\n\n油价上涨");
    check_body(JSON("text" : "A party", "summary" : "Art"), "Art\n\nA party");
}

static void a_repeated_or_cut_off_text_counts_once(NO_STATE)
{
    const char *const copies[] = {
        JSON("Oil prices rose in Texas. Gas didn't follow them."),
        JSON("Oil prices rose in Texas."),
        JSON("Oil prices ro…"),
        JSON("Oil prices rose in Tex"),
        JSON("Oil prices rose in Texas. Gas did... [+120 chars]"),
        JSON("OIL prices rose [&#8230;] Read more"),
        JSON("<b>Oil</b> prices rose in\u00a0Texas"),
        JSON("Gas didn’t follow them"),
        JSON("Acme wins its case."),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++) {
        g_autofree char *message =
            g_strconcat("{" TIME ",\"title\":\"Acme wins its case\",\"description\":", copies[i],
                        ",\"text\":\"Oil prices rose in Texas. Gas didn't follow them.\"}", NULL);
        check(message, AT "|Acme wins its case|Oil prices rose in Texas. Gas didn't follow them.|");
    }
    check_body(JSON("正文"
                    : "国际油价周一上涨。天然气价格下跌。", "摘要"
                    : "国际油价周一上涨。天然……"),
               "国际油价周一上涨。天然气价格下跌。");
    check_body(JSON("content"
                    : "Oil prices ro… [+9 chars]", "description"
                    : "Oil prices rose in Texas today"),
               "Oil prices rose in Texas today");
    check_body(JSON("text"
                    : "Oil prices rose in Texas. Gas did not follow them.", "summary"
                    : "Oil prices rose in Texas. Tin fell."),
               "Tin fell.\n\nOil prices rose in Texas. Gas did not follow them.");
}

static void what_is_not_the_storys_text_is_left_out(NO_STATE)
{
    check_body(JSON("text"
                    : "Gas", "summary"
                    : "N/A", "article"
                    : "https://x.example/a", "excerpt" : 7, "user"
                    : {"description" : "Oil"}, "thread"
                    : {"text" : "Tin"}),
               "Gas");
    check_body_with((InputOptions){.fields = LIST("body=a")},
                    JSON("a"
                         : "Gas", "summary"
                         : "Oil"),
                    "Gas");
    check_body_with((InputOptions){.fields = LIST("body=a", "body=b.c")},
                    JSON("a"
                         : "Gas", "b"
                         : {"c" : "Tin"}, "summary"
                         : "Oil"),
                    "Gas\n\nTin");
}

static void a_tweet_is_read_whole_and_its_app_is_not_its_source(NO_STATE)
{
    check_body(JSON("text"
                    : "Oil prices rose in… https://t.co/a1", "source"
                    : "<a href=\"https://x.example\">App</a>", "extended_tweet"
                    : {"full_text" : "Oil prices rose in Texas, says the ministry of energy"}),
               "Oil prices rose in Texas, says the ministry of energy");
    check_body(
        JSON("id_str"
             : "1", "source"
             : "web", "text"
             : "RT @wire: Oil prices ro…", "retweeted_status"
             : {
                 "created_at" : "2020-01-01",
                 "text" : "Oil prices rose… https://t.co/a1",
                 "extended_tweet" : {"full_text" : "Oil prices rose in Texas, says the ministry"}
             }),
        "RT @wire:\n\nOil prices rose in Texas, says the ministry");
    check("{" TIME "," JSON("text"
                            : "a", "source"
                            : "Twitter for iPhone", "publisher"
                            : "Wire") "}",
          AT "||a||source=Wire");
}

static void long_unrelated_texts_are_both_kept(NO_STATE)
{
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = g_string_new(NULL);
    for (int i = 0; i < 40000; i++) {
        g_string_append_printf(first, "Oil rose by %d today. ", i);
        g_string_append_printf(second, "Gas fell by %d today. ", i);
    }
    g_autofree char *fields =
        g_strdup_printf("\"summary\":\"%s\",\"text\":\"%s\"", first->str, second->str);
    g_autofree char *body = g_strconcat(first->str, "\n\n", second->str, NULL);
    check_body(fields, body);
}

static void joined_texts_are_stored_once(NO_STATE)
{
    const char *message =
        "{" TIME
        ",\"text\":[\"Gas fell in Texas and in \\\"Ohio\\\" on Monday.\",\"Tin was flat in London "
        "all through the day.\"],\"summary\":\"Oil prices rose for the third week running.\"}";
    g_auto(Result) result = ingest((InputOptions){0}, message);
    assert_string_equal(result.restored->str, message);
    assert_null(memmem(result.frame->str, result.frame->len, " in ", 4));
    assert_null(memmem(result.frame->str, result.frame->len, "Oil", 3));
}

static void other_feeds_names_are_known(NO_STATE)
{
    check(JSON({
              "publish_date" : "2023-10-01 09:10:53",
              "title" : "T",
              "media_name" : "Wire",
              "media_url" : "x.example"
          }),
          AT "|T|||source=Wire");
    check(JSON({"标题" : "甲", "内容" : "乙", "发布时间戳" : "1696151453"}), AT "|甲|乙|");
    check(JSON({"標題" : "甲", "內文" : "乙", "發佈時間" : "2023/10/01 09:10:53", "來源" : "丙"}),
          AT "|甲|乙||source=丙");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_text_is_in_the_body_with_summaries_first),
        cmocka_unit_test(a_repeated_or_cut_off_text_counts_once),
        cmocka_unit_test(what_is_not_the_storys_text_is_left_out),
        cmocka_unit_test(a_tweet_is_read_whole_and_its_app_is_not_its_source),
        cmocka_unit_test(long_unrelated_texts_are_both_kept),
        cmocka_unit_test(joined_texts_are_stored_once),
        cmocka_unit_test(other_feeds_names_are_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
