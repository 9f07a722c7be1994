#include "consumer/poll/feed_list.h"

#include "base/error.h"
#include "base/scan.h"
#include "consumer/feed/charset.h"
#include "consumer/feed/xml.h"
#include "consumer/feed/xml_scan.h"
#include "consumer/poll/limits.h"
#include "consumer/reference.h"

#define HEADER_PATTERN                                                                             \
    "^(?:((?:[\\w.-]+|\\[[\\da-fA-F:.]+\\])(?::\\d+)?)=)?([\\w!#$%&'*+.^`|~-]+):[ \\t]*(\\S.*)$"

typedef struct {
    GPtrArray *feeds;
    GHashTable *urls;  /* borrows the text of each feed's URL */
    GHashTable *names; /* borrows each feed's name */
    size_t named;      /* counts the repeats too */
} FeedList;

static void subscription_free(void *data)
{
    Subscription *feed = data;
    http_url_clear(&feed->url);
    g_free(feed->name);
    g_free(feed->title);
    g_ptr_array_unref(feed->headers);
    g_free(feed);
}

/* `shown` may be NULL for the URL's own. Feeds that look alike are told apart by their places. */
static bool add_feed(FeedList *list, const char *text, const char *shown, const char *title,
                     GError **error)
{
    g_auto(HttpUrl) url = {0};
    if (!http_url_parse(text, NULL, &url))
        return FAIL(error, ERROR_USAGE, "expected a URL that starts with http:// or https://");
    list->named++;
    if (g_hash_table_contains(list->urls, url.text))
        return true;
    if (list->feeds->len == LIMIT_POLLED_FEEDS)
        return FAIL(error, ERROR_USAGE, "more than %d feeds; share them among several of 'collect'",
                    LIMIT_POLLED_FEEDS);
    g_autofree char *name = g_utf8_make_valid(shown ?: url.shown, -1);
    Subscription *feed = g_new(Subscription, 1);
    *feed = (Subscription){
        .url = url,
        .name = g_hash_table_contains(list->names, name)
                    ? g_strdup_printf("%s (feed %u)", name, list->feeds->len + 1)
                    : g_strdup(name),
        .title = title ? g_utf8_make_valid(title, -1) : NULL,
        .headers = g_ptr_array_new_with_free_func(g_free),
    };
    url = (HttpUrl){0};
    g_ptr_array_add(list->feeds, feed);
    g_hash_table_add(list->urls, feed->url.text);
    g_hash_table_add(list->names, feed->name);
    return true;
}

/* What a reference stands for is never shown, wherever in the URL it lies. One in the path also
 * stays out of the items' relative links. */
static bool add_option(FeedList *list, const char *text, GError **error)
{
    g_autofree char *expanded = reference_expand(text, error);
    if (!expanded)
        return false;
    g_auto(GStrv) parts = g_regex_split_simple(REFERENCE_PATTERN, text, G_REGEX_RAW, 0);
    g_autofree char *masked = g_strjoinv(SECRET_MASK, parts);
    g_auto(HttpUrl) url = {0};
    const char *shown = http_url_parse(masked, NULL, &url) ? url.shown : SECRET_MASK;
    guint place = list->feeds->len;
    if (!add_feed(list, g_strstrip(expanded), g_str_equal(masked, text) ? NULL : shown, NULL,
                  error))
        return false;
    Subscription *added = place < list->feeds->len ? list->feeds->pdata[place] : NULL;
    if (added && g_strcmp0(url.host, added->url.host) == 0) {
        g_free(added->url.base);
        added->url.base = g_strdup(url.base);
    }
    return true;
}

static bool add_outlines(FeedList *list, const xmlNode *parent, const char *path, GError **error)
{
    FOR_EACH_ELEMENT (outline, parent) {
        g_autofree char *url = g_strdup(xml_attribute(outline, "xmlUrl"));
        const char *title = xml_attribute(outline, "title") ?: xml_attribute(outline, "text");
        if (url && !add_feed(list, g_strstrip(url), NULL, title, error)) {
            g_prefix_error(error, "%s:%ld: ", path, xmlGetLineNo(outline));
            return false;
        }
        if (!add_outlines(list, outline, path, error))
            return false;
    }
    return true;
}

static bool add_opml(FeedList *list, Slice text, const char *path, GError **error)
{
    bool complete = false;
    g_autoptr(xmlDoc) document = xml_parse(text, NULL, &complete, NULL);
    if (!document || !complete)
        return FAIL(error, ERROR_USAGE, "%s is cut short, or is not XML in a known encoding", path);
    return add_outlines(list, xmlDocGetRootElement(document), path, error);
}

static bool add_lines(FeedList *list, Slice text, const char *path, GError **error)
{
    for (size_t number = 1; text.length; number++) {
        Slice line = slice_trim(scan_past_mark(scan_line(&text)));
        if (line.length == 0 || *line.data == '#')
            continue;
        g_autofree char *url = g_strndup(line.data, line.length);
        char *comment = strstr(url, " #") ?: strstr(url, "\t#");
        if (comment)
            *comment = '\0';
        if (!add_feed(list, g_strchomp(url), NULL, NULL, error)) {
            g_prefix_error(error, "%s:%zu: ", path, number);
            return false;
        }
    }
    return true;
}

/* References are not resolved in a file, which may come from anyone, and could otherwise send any
 * variable or file to a host of its choosing. */
static bool add_file(FeedList *list, const char *path, GError **error)
{
    g_autofree char *bytes = NULL;
    gsize length = 0;
    g_autoptr(GError) cause = NULL;
    if (strstr(path, "://"))
        return FAIL(error, ERROR_USAGE, "it takes a file; give a feed's URL with --feed");
    if (!g_file_get_contents(path, &bytes, &length, &cause))
        return FAIL(error, ERROR_USAGE, "%s", cause->message);
    g_auto(Buffer) converted = {0};
    Slice text = {bytes, length};
    if (charset_is_utf16(text))
        text = charset_to_utf8(text, NULL, &converted);
    size_t before = list->named;
    return (xml_scan_root(text).length ? add_opml : add_lines)(list, text, path, error) &&
           (list->named > before ||
            FAIL(error, ERROR_USAGE, "%s lists no feed; expected OPML, or a URL on each line",
                 path));
}

static bool is_on_host(const Subscription *feed, const char *host)
{
    const char *bare = feed->url.host;
    g_autofree char *name = strchr(bare, ':') ? g_strdup_printf("[%s]", bare) : g_strdup(bare);
    g_autofree char *with_port = g_strdup_printf("%s:%u", name, feed->url.port);
    return g_ascii_strcasecmp(host, name) == 0 || g_ascii_strcasecmp(host, with_port) == 0;
}

static bool share_one_host(const GPtrArray *feeds)
{
    const HttpUrl *first = &((const Subscription *)feeds->pdata[0])->url;
    for (guint i = 1; i < feeds->len; i++) {
        const HttpUrl *url = &((const Subscription *)feeds->pdata[i])->url;
        if (!g_str_equal(url->host, first->host) || url->port != first->port)
            return false;
    }
    return true;
}

static bool add_header(GPtrArray *feeds, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple(HEADER_PATTERN, text, G_REGEX_RAW, 0);
    if (g_strv_length(parts) <= 3)
        return FAIL(error, ERROR_USAGE, "expected 'NAME: VALUE' or 'HOST=NAME: VALUE'");
    const char *host = parts[1];
    g_autofree char *value = reference_expand(parts[3], error);
    if (!value)
        return false;
    if (!*value || strpbrk(value, "\r\n"))
        return FAIL(error, ERROR_USAGE, "its value must be one line that is not empty");
    if (!*host && !share_one_host(feeds))
        return FAIL(
            error, ERROR_USAGE,
            "the feeds are on several hosts, so say which is to get it: 'HOST=NAME: VALUE'");
    bool is_used = false;
    for (guint i = 0; i < feeds->len; i++) {
        Subscription *feed = feeds->pdata[i];
        if (*host && !is_on_host(feed, host))
            continue;
        g_ptr_array_add(feed->headers, g_strconcat(parts[2], ": ", value, NULL));
        is_used = true;
    }
    return is_used || FAIL(error, ERROR_USAGE, "no feed is on the host that it names");
}

static bool blame(const char *option, const char *const *values, size_t index, GError **error)
{
    if (values[1])
        g_prefix_error(error, "%s number %zu: ", option, index + 1);
    else
        g_prefix_error(error, "%s: ", option);
    return false;
}

static bool fill_list(FeedList *list, const FeedListOptions *options, GError **error)
{
    for (size_t i = 0; options->urls[i]; i++)
        if (!add_option(list, options->urls[i], error))
            return blame("--feed", options->urls, i, error);
    for (size_t i = 0; options->files[i]; i++)
        if (!add_file(list, options->files[i], error))
            return blame("--feeds", options->files, i, error);
    if (list->feeds->len == 0)
        return FAIL(error, ERROR_USAGE, "there is no feed to poll: add --feed URL or --feeds FILE");
    for (size_t i = 0; options->headers[i]; i++)
        if (!add_header(list->feeds, options->headers[i], error))
            return blame("--feed-header", options->headers, i, error);
    return true;
}

GPtrArray *feed_list_new(const FeedListOptions *options, GError **error)
{
    g_autoptr(GPtrArray) feeds = g_ptr_array_new_with_free_func(subscription_free);
    g_autoptr(GHashTable) urls = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    return fill_list(&(FeedList){feeds, urls, names, 0}, options, error) ? g_steal_pointer(&feeds)
                                                                         : NULL;
}
