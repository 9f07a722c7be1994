#include "consumer/feed/feed.h"
#include "tests/support/testing.h"

#include <jansson.h>

#define RSS(items) "<rss><channel><title>Wire</title>" items "</channel></rss>"
#define ITEM(fields) RSS("<item>" fields "</item>")
#define ATOM(entries)                                                                              \
    "<feed xmlns='http://www.w3.org/2005/Atom'><title>Wire</title>" entries "</feed>"
#define ENTRY(fields) ATOM("<entry>" fields "</entry>")
#define DECLARING(encoding) "<?xml version='1.0' encoding='" encoding "'?>"
#define JSON_FEED(items)                                                                           \
    "{\"version\":\"https://jsonfeed.org/version/1.1\",\"title\":\"Wire\",\"items\":[" items "]}"

static void add_record(void *records, Slice record, uint64_t line)
{
    json_t *parsed = json_loadb(record.data, record.length, 0, NULL);
    assert_non_null(parsed);
    json_object_set_new(parsed, "line", json_sprintf("%d", (int)line));
    json_array_append_new(records, parsed);
}

/* Returns that field of every record, each followed by a bar, and then any error. */
static char *read_field(Slice text, const FeedOrigin *origin, const char *field)
{
    json_auto_t *records = json_array();
    g_autoptr(GError) error = NULL;
    feed_read(text, origin, (FeedOutput){add_record, records}, &error);
    GString *found = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *value = json_object_get(json_array_get(records, i), field);
        g_autofree char *dumped = value ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
        g_string_append_printf(found, "%s|", json_string_value(value) ?: dumped ?: "-");
    }
    return g_string_free(g_string_append(found, error ? error->message : ""), FALSE);
}

static void check_from(const FeedOrigin *origin, const char *text, const char *field,
                       const char *pattern)
{
    g_autofree char *found = read_field(slice_of(text), origin, field);
    if (!g_pattern_match_simple(pattern, found))
        fail_msg("%s of %s is %s, not %s", field, text, found, pattern);
}

static void check(const char *text, const char *field, const char *pattern)
{
    check_from(&(FeedOrigin){0}, text, field, pattern);
}

static void only_feeds_are_detected(NO_STATE)
{
    static const char *const feeds[] = {
        "<rss version='2.0'>",
        "\xef\xbb\xbf \n<?xml version='1.0'?><!-- <html> --><?xml-stylesheet href='a'?><feed ",
        "<!DOCTYPE rss [<!ENTITY a '>'>]><rdf:RDF",
        "<br /><b>Warning</b>: no cache<?xml version='1.0'?><rss>",
    };
    static const char *const others[] = {"", "<html><rss>", "<opml>", "a,b\n<rss>,1", "{\"a\":1}"};
    for (size_t i = 0; i < G_N_ELEMENTS(feeds); i++)
        assert_true(feed_detect(slice_of(feeds[i])));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_false(feed_detect(slice_of(others[i])));
}

static void the_source_is_the_outlet_or_else_the_title_or_else_the_host(NO_STATE)
{
    check(ITEM("<title>A</title>"), "source", "Wire|");
    check(ITEM("<title>A</title><source url='http://p.example'>P &amp;amp; Q</source>"), "source",
          "P & Q|");
    check(ENTRY("<title>A</title><source><id>1</id><title>Post</title></source>"), "source",
          "Post|");
    check(ENTRY("<title>A</title><source><id>1</id></source>"), "source", "Wire|");
    check("<rss><channel><image><title>Logo</title></image><item><title>A</title></item>"
          "<title> The\n Wire </title></channel></rss>",
          "source", "The Wire|");
    check("<rss><channel><item><link>http://www.p.example/a</link></item></channel></rss>",
          "source", "p.example|");
}

static void the_link_list_of_google_news_is_no_summary(NO_STATE)
{
    const char *text = ITEM("<title>Oil falls - Post</title><source>Post</source><description>"
                            "&lt;a href='x'&gt;Oil falls&lt;/a&gt;&amp;nbsp;&amp;nbsp;&lt;font&gt;"
                            "Post&lt;/font&gt;</description>");
    check(text, "summary", "-|");
    check(text, "extensions", "{\"description\":\"<a href*");
}

static void namespaces_count_by_their_address(NO_STATE)
{
    check(ITEM("<x:encoded xmlns:x='http://purl.org/rss/1.0/modules/content/'>B</x:encoded>"),
          "content", "B|");
    check(ITEM("<title>A</title><dc:date>2023-10-01</dc:date>"), "published", "2023-10-01|");
    check(ITEM("<media:title>Photo</media:title><title>A</title>"), "title", "A|");
    check(ITEM("<title>A</title><content xmlns='http://search.yahoo.com/mrss/'>B</content>"),
          "content", "-|");
    check("<a:feed xmlns:a='http://www.w3.org/2005/Atom'><a:entry><a:title>A</a:title></a:entry>"
          "</a:feed>",
          "title", "A|");
    check("<rdf:RDF xmlns='http://purl.org/rss/1.0/'><channel><items><rdf:li/></items></channel>"
          "<item rdf:about='urn:a'><title>A</title></item></rdf:RDF>",
          "guid", "urn:a|");
    check(ENTRY("<media:group><media:description>B</media:description></media:group>"), "summary",
          "B|");
    check(ITEM("<title>A</title><n:ticker>X</n:ticker><slash:comments>3</slash:comments>"),
          "extensions", "{\"n:ticker\":\"X\"}|");
    check(ENTRY("<title>A</title><category term='x'/><category>y</category>"), "categories",
          "[\"x\",\"y\"]|");
}

static void links_are_chosen_and_resolved(NO_STATE)
{
    const FeedOrigin origin = {.url = "http://p.example/feeds/all.xml"};
    check(
        ENTRY("<link rel='enclosure' href='http://a/1'/><link type='audio/ogg' href='http://a/2'/>"
              "<link href='http://a/3'/><link href='http://a/4'/>"),
        "url", "http://a/3|");
    check_from(&origin, ITEM("<link> ../a </link>"), "url", "http://p.example/a|");
    check_from(&origin, ATOM("<entry xml:base='/x/'><link xml:base='y/' href='z'/></entry>"), "url",
               "http://p.example/x/y/z|");
    check(RSS("<link>http://q.example/</link><item><link>/a</link></item>"), "url",
          "http://q.example/a|");
    check(ITEM("<guid>http://a/1</guid>"), "url", "http://a/1|");
    check(ITEM("<guid isPermaLink='false'>http://a/1</guid>"), "url", "-|");
}

static void only_a_link_of_its_own_stands_in_for_a_guid(NO_STATE)
{
    check(RSS("<link>http://a/</link><item><link>http://a/1</link></item>"
              "<item><link>http://a/2</link></item><item><link>http://a/2</link></item>"
              "<item><link>http://a/</link></item>"),
          "guid", "http://a/1|-|-|-|");
}

static void text_keeps_its_markup(NO_STATE)
{
    check(ITEM("<description> a <![CDATA[<b>&amp;</b>]]> &lt;i&gt; </description>"), "summary",
          "a <b>&amp;</b> <i>|");
    check(ENTRY("<content type='xhtml'><div xmlns='http://www.w3.org/1999/xhtml'><p>1 &lt; 2</p>"
                "<br/>x</div></content>"),
          "content", "<p>1 &lt; 2</p><br/>x|");
    check(ENTRY("<title>A</title><content type='image/png'>QUJD</content>"), "content", "-|");
    check(ENTRY("<content mode='base64'>QUJD</content>"), "content", "ABC|");
}

static void faults_cost_no_text_and_no_item(NO_STATE)
{
    check(ITEM("<title>AT&T & R&amp;D &eacute;&nbsp;&#146;&#x41;&what; 1 < 2 ]]></title>"), "title",
          "AT&T & R&D é\u00a0’A&what; 1 < 2 ]]>|");
    check(ITEM("<title>a\x01\x0b&#8;b\xef\xbf\xbf</title>"), "title", "ab|");
    check(ITEM("<link>http://a/?b=1&copy=2&amp;c=3</link>"), "url", "http://a/?b=1&copy=2&c=3|");
    check(ITEM("<description>a<br>b<img src=x.png alt></b>c</description><title>A</title>"),
          "summary", "a<br/>b<img src=\"x.png\" alt=\"\"/>c|");
    check(ITEM("<author>J <j@p.example></author><enclosure url='u'><title>A</title>"), "title",
          "A|");
    check(ITEM("<x a='1' a='2'/><title>A &amp; B</title>"), "title", "A & B|");
    check(RSS("<item><title>A</title><item><title>B</title></item><item><title>C</title>"), "title",
          "A|B|C|");
    check(ITEM("<title>A</title>") "<!-- cached --><script>", "title", "A|");
    check(ITEM("<title>A</title>") "\n{}", "title", "A|JSON follows *");
}

static void no_entity_is_expanded_or_fetched(NO_STATE)
{
    check("<!DOCTYPE rss [<!ENTITY a 'inner'><!ENTITY b SYSTEM '" __FILE__
          "'>]>" ITEM("<title>&a;&b;</title>"),
          "title", "&a;&b;|");
}

static void a_feed_that_is_cut_short_gives_only_its_whole_items(NO_STATE)
{
    const char *text =
        RSS("<item><title>A</title></item><item><title><![CDATA[B]]></title></item>");
    size_t first = (size_t)(strstr(text, "</item>") - text) + strlen("</item>");
    size_t second = strlen(text) - strlen("</channel></rss>");
    for (size_t length = strlen("<rss>"); length < strlen(text); length++) {
        g_autofree char *start = g_strndup(text, length);
        check(start, "title",
              length < first    ? "the feed ends at line 1 *"
              : length < second ? "A|the feed ends *"
                                : "A|B|the feed ends *");
    }
}

static void feeds_may_follow_one_another_and_items_keep_their_lines(NO_STATE)
{
    const char *text = "<!--\n-->" ITEM("<title><![CDATA[</rss>]]></title>") "\n" DECLARING(
        "latin1") "\n" ENTRY("<title>\xe9</title>");
    check(text, "title", "</rss>|é|");
    check(text, "line", "2|4|");
}

static void the_bytes_are_believed_before_the_labels(NO_STATE)
{
    const FeedOrigin cyrillic = {.charset = "windows-1251"};
    check(DECLARING("ISO-8859-1") ITEM("<title>\xe9\x92</title>"), "title", "é’|");
    check(DECLARING("ISO-8859-1") ITEM("<title>é</title>"), "title", "é|");
    check(DECLARING("UTF-16") ITEM("<title>é</title>"), "title", "é|");
    check(DECLARING("UTF-8") ITEM("<title>é \xe9</title>"), "title", "é é|");
    check(DECLARING("gb2312") ITEM("<title>\xd6\xd0\xe9\x46</title>"), "title", "中镕|");
    check(DECLARING("Shift_JIS") ITEM("<title>\x93\xfa\x87\x40</title>"), "title", "日①|");
    check(DECLARING("ISO-2022-JP") ITEM("<title>\x1b$BF|\x1b(B</title>"), "title", "日|");
    check(DECLARING("nonsense") ITEM("<title>\xe9</title>"), "title", "é|");
    check_from(&cyrillic, ITEM("<title>\xed\xe5\xf4\xf2\xfc</title>"), "title", "нефть|");
    check(ITEM("<title>\xed\xe5\xf4\xf2\xfc \xed\xe5\xf4\xf2\xfc</title>"), "title",
          "*--encoding*");

    gsize length = 0;
    g_autofree char *wide =
        g_convert(ITEM("<title>é</title>"), -1, "UTF-16", "UTF-8", NULL, &length, NULL);
    g_autofree char *title = read_field((Slice){wide, length}, &(FeedOrigin){0}, "title");
    assert_true(feed_detect((Slice){wide, length}));
    assert_string_equal(title, "é|");
}

static void odd_dates_are_respelled(NO_STATE)
{
    static const char *const cases[][2] = {
        {"Sun, 01 Oct 2023\n 09:10:53 GMT", "Sun, 01 Oct 2023 09:10:53 GMT|"},
        {"So, 01 Okt 2023 09:10:53 +0200", "01 Oct 2023 09:10:53 +0200|"},
        {"mar., 01 août 2023 09:10:53 +0200", "01 Aug 2023 09:10:53 +0200|"},
        {"Sun, 01 Oct 2023 09:10:53 Europe/Paris", "2023-10-01T09:10:53+02:00|"},
        {"Sun, 01 Oct 2023 09:10:53 0000", "01 Oct 2023 09:10:53 +0000|"},
        {"2023-10", "2023-10-01|"},
        {"2023", "2023-01-01|"},
        {"6/9/2023", "6/9/2023|"},
        {"soon", "soon|"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strdup_printf(ITEM("<title>A</title><pubDate>%s</pubDate>"), cases[i][0]);
        check(text, "published", cases[i][1]);
    }
    check(ENTRY("<title>A</title><updated>2023-10-01</updated>"), "published", "2023-10-01|");
    check_from(&(FeedOrigin){.arrival = 1000}, ITEM("<title>A</title>"), FIELD_FIRST_POLLED,
               "1970-01-01T00:00:01Z|");
}

static void json_feed_gives_the_same_records(NO_STATE)
{
    const char *text =
        JSON_FEED("{\"id\":7,\"content_text\":\"B\",\"tags\":[\"x\"],\"authors\":"
                  "[{\"name\":\"J\"}],\"date_modified\":\"2023-10-01\"},"
                  "{\"id\":\"http://a/1\",\"content_html\":\"<p>C\",\"_n\":{\"a\":1}}");
    check(text, "source", "Wire|Wire|");
    check(text, "guid", "7|http://a/1|");
    check(text, "url", "-|http://a/1|");
    check(text, "content", "B|<p>C|");
    check(text, "author", "J|-|");
    check(text, "published", "2023-10-01|-|");
    check(text, "extensions", "-|{\"_n\":{\"a\":1}}|");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_feeds_are_detected),
        cmocka_unit_test(the_source_is_the_outlet_or_else_the_title_or_else_the_host),
        cmocka_unit_test(the_link_list_of_google_news_is_no_summary),
        cmocka_unit_test(namespaces_count_by_their_address),
        cmocka_unit_test(links_are_chosen_and_resolved),
        cmocka_unit_test(only_a_link_of_its_own_stands_in_for_a_guid),
        cmocka_unit_test(text_keeps_its_markup),
        cmocka_unit_test(faults_cost_no_text_and_no_item),
        cmocka_unit_test(no_entity_is_expanded_or_fetched),
        cmocka_unit_test(a_feed_that_is_cut_short_gives_only_its_whole_items),
        cmocka_unit_test(feeds_may_follow_one_another_and_items_keep_their_lines),
        cmocka_unit_test(the_bytes_are_believed_before_the_labels),
        cmocka_unit_test(odd_dates_are_respelled),
        cmocka_unit_test(json_feed_gives_the_same_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
