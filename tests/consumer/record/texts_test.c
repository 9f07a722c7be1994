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
               "Oil fell." TEXT_SEAM "Gas rose in Texas.");
    check_body(JSON("content"
                    : "Gas rose.", "description"
                    : "Oil fell."),
               "Oil fell." TEXT_SEAM "Gas rose.");
    check_body(JSON("content:encoded"
                    : "<p>Gas</p>", "summary"
                    : "Oil", "subtitle"
                    : "Tin"),
               "Oil" TEXT_SEAM "Tin" TEXT_SEAM "<p>Gas</p>");
    check_body(JSON("subtitle" : "Tin"), "Tin");
    check_body(JSON("fields"
                    : {"trailText" : "Oil", "bodyText" : [ "Gas", "Tin" ]}),
               "Oil" TEXT_SEAM "Gas\n\nTin");
    check_body(JSON("headline" : "A win", "text" : "Gas"), "A win" TEXT_SEAM "Gas");
    check_body(JSON("正文" : "油价上涨", "摘要" : "天然气"), "天然气" TEXT_SEAM "油价上涨");
    check_body(JSON("text" : "A party", "summary" : "Art"), "Art" TEXT_SEAM "A party");
}

static void a_repeated_or_cut_off_text_counts_once(NO_STATE)
{
    const char *const copies[] = {
        JSON("Oil prices rose in Texas. Gas didn't follow them."),
        JSON("Oil prices rose in Texas."),
        JSON("Oil prices ro…"),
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
               "Tin fell." TEXT_SEAM "Oil prices rose in Texas. Gas did not follow them.");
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
                    "Gas" TEXT_SEAM "Tin");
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
        "RT @wire:" TEXT_SEAM "Oil prices rose in Texas, says the ministry");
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
    g_autofree char *body = g_strconcat(first->str, TEXT_SEAM, second->str, NULL);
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

static void no_word_or_phrase_is_lost_as_a_repeat(NO_STATE)
{
    check_body("\"summary\":\"Talks with Iran\",\"text\":\"Talks with Iranian envoys ended.\"",
               "Talks with Iran" TEXT_SEAM "Talks with Iranian envoys ended.");
    check_body("\"summary\":\"Talks with the U.S. Treasury ended.\",\"text\":\"Talks with the U.S. "
               "went on for three more days.\"",
               "Talks with the U.S. Treasury ended." TEXT_SEAM
               "Talks with the U.S. went on for three more days.");
    check_body("\"summary\":\"Tin fell again.\",\"text\":\"<img alt=\\\"Tin fell again.\\\"><p>Gas "
               "rose in Texas on Monday.</p>\"",
               "Tin fell again." TEXT_SEAM
               "<img alt=\"Tin fell again.\"><p>Gas rose in Texas on Monday.</p>");
    check_body("\"summary\":\"They expect a new rate. Gas rose in the north. Cut flowers sold "
               "well.\",\"text\":\"Oil prices rose in Texas on Monday, the third day running, as "
               "traders bet that the cold would last until the spring. Gas rose in the north.\"",
               "They expect a new rate." TEXT_SEAM " Cut flowers sold well." TEXT_SEAM
               "Oil prices rose in Texas on Monday, the third day running, as traders bet that the "
               "cold would last until the spring. Gas rose in the north.");
    check_body(
        "\"summary\":\"Oil prices rose in Texas on Monday, the third day running, as traders bet "
        "that the cold would last until the spr\",\"text\":\"Oil prices rose in Texas on Monday, "
        "the third day running, as traders bet that the cold would last until the spring.\"",
        "Oil prices rose in Texas on Monday, the third day running, as traders bet that the cold "
        "would last until the spring.");
}

static void a_feeds_boilerplate_is_left_out(NO_STATE)
{
    check_body("\"description\":\"<p>Oil prices rose in [&#8230;]</p><p>The post <a>X</a> appeared "
               "first on Blog.</p>\",\"content\":\"Oil prices rose in Texas.\"",
               "Oil prices rose in Texas.");
    check_body("\"description\":\"Tin fell. <a>Continue reading Acme wins its case "
               "→</a>\",\"content\":\"Gas rose.\"",
               "Tin fell." TEXT_SEAM "Gas rose.");
    check_body("\"description\":\"Read more books, says Acme.\",\"content\":\"Gas rose.\"",
               "Read more books, says Acme." TEXT_SEAM "Gas rose.");
    check_body("\"description\":\"Tin\",\"content\":\"ONLY AVAILABLE IN PAID PLANS\"", "Tin");
    check_body("\"selftext\":\"[removed]\"", "");
    check_body("\"transcript\":\"https://x.example/a\"", "");
    check_body("\"bodyText\":\"Gas rose in Texas.\",\"body\":\"<p>Gas rose in "
               "Texas.</p><aside>Related: tin</aside>\"",
               "Gas rose in Texas.");
}

static void a_body_in_parts_is_read_whole(NO_STATE)
{
    check_body("\"text\":[\"The \",{\"type\":\"bold\",\"text\":\"rate\"},\" cut by "
               "T\",{\"type\":\"italic\",\"text\":\"esla\"}]",
               "The rate cut by Tesla");
    check_body("\"content\":{\"html\":\"<p>Gas</p>\",\"plain\":\"Gas\"}", "<p>Gas</p>");
    check_body("\"body\":{\"summary\":[\"Oil\"],\"sections\":[{\"headline\":\"Tin\",\"paragraphs\":"
               "[\"Gas\",\"Coal\"]}]}",
               "Oil\n\nTin\n\nGas\n\nCoal");
    check_body("\"spoiler_text\":\"Tin\",\"content\":\"\",\"reblog\":{\"content\":\"<p>Gas</p>\"}",
               "Tin" TEXT_SEAM "<p>Gas</p>");
    check_body("\"text\":\"Oil ro…\",\"extended_tweet.full_text\":\"Oil rose today\"",
               "Oil rose today");
}

static void wrapped_posts_and_tables_in_json_are_read(NO_STATE)
{
    check("{\"tweet\":{\"created_at\":\"2023-10-01T09:10:53Z\",\"full_text\":\"Gas\"}}",
          AT "||Gas|");
    check("{\"update_id\":1,\"channel_post\":{\"date\":1696151453,\"caption\":\"Gas\"}}",
          AT "||Gas|");
    check("{\"id\":1,\"date\":\"2023-10-01T09:10:53Z\",\"message\":\"Gas\"}", AT "||Gas|");
    check("{\"timestamp\":\"2023-10-01T09:10:53Z\",\"status\":500,\"message\":\"Gas\"}",
          "!fields *");
    check("{\"date\":\"2023-10-01T09:10:53Z\",\"title\":\"T\",\"source\":{\"href\":\"https://"
          "x.example\",\"title\":\"Wire\"}}",
          AT "|T|||source=Wire");
    check("{\"date\":\"2023-10-01T09:10:53Z\",\"title\":\"T\",\"source\":\"Wire\",\"retweet_"
          "count\":3}",
          AT "|T|||source=Wire");
    check("{\"code\":0,\"data\":{\"fields\":[\"datetime\",\"title\"],\"items\":[[\"2023-10-01T09:"
          "10:53Z\",\"T\"],[\"2023-10-01T09:10:53Z\"]]}}",
          AT "|T||\n!shape *2 columns");
    check("{\"columns\":[\"date\",\"title\"],\"index\":[0],\"data\":[[\"2023-10-01T09:10:53Z\","
          "\"T\"]]}",
          AT "|T||");
    check("{\"meta\":{\"result_count\":0}}", "");
}

static void an_update_without_its_long_text_does_not_replace_the_body(NO_STATE)
{
    check_body("\"text\":\"Gas\",\"content\":\"__debezium_unavailable_value\"",
               "__debezium_unavailable_value");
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
        cmocka_unit_test(no_word_or_phrase_is_lost_as_a_repeat),
        cmocka_unit_test(a_feeds_boilerplate_is_left_out),
        cmocka_unit_test(a_body_in_parts_is_read_whole),
        cmocka_unit_test(wrapped_posts_and_tables_in_json_are_read),
        cmocka_unit_test(an_update_without_its_long_text_does_not_replace_the_body),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
