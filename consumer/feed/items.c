#include "consumer/feed/items.h"

#include "base/json_string.h"
#include "base/scan.h"
#include "base/url.h"
#include "consumer/feed/date.h"
#include "index/text/markup.h"
#include "index/time/calendar.h"
#include "index/time/parse.h"

enum {
    /* Some feeds list hundreds of keywords, which would put a record past LIMIT_RECORD_LABELS. */
    MOST_CATEGORIES = 100,
    /* Each item gets a copy of the feed's title, so a long one would multiply the feed's size. */
    LONGEST_INHERITED_BYTES = 1000,
};

static const char *const field_names[ITEM_FIELD_COUNT] = {
    [ITEM_SOURCE] = "source",   [ITEM_TITLE] = "title",         [ITEM_URL] = "url",
    [ITEM_GUID] = "guid",       [ITEM_PUBLISHED] = "published", [ITEM_UPDATED] = "updated",
    [ITEM_AUTHOR] = "author",   [ITEM_LANG] = "lang",           [ITEM_SUMMARY] = "summary",
    [ITEM_CONTENT] = "content",
};

static void item_free(void *data)
{
    FeedItem *item = data;
    for (ItemField field = 0; field < ITEM_FIELD_COUNT; field++)
        g_free(item->fields[field]);
    json_decref(item->categories);
    json_decref(item->extensions);
    g_free(item);
}

void feed_clear(Feed *feed)
{
    g_free(feed->title);
    g_free(feed->site);
    g_free(feed->lang);
    g_clear_pointer(&feed->items, g_ptr_array_unref);
}

FeedItem *feed_add_item(Feed *feed, uint64_t line)
{
    FeedItem *item = g_new(FeedItem, 1);
    *item = (FeedItem){.line = line, .categories = json_array(), .extensions = json_object()};
    feed->items = feed->items ?: g_ptr_array_new_with_free_func(item_free);
    g_ptr_array_add(feed->items, item);
    return item;
}

/* Takes `text`, and returns it with single spaces, or NULL if it has no other characters. */
static char *on_one_line(char *text)
{
    char *end = text;
    for (const char *at = text; at && *at; at++)
        if (!scan_is_space(*at) || (end > text && end[-1] != ' '))
            *end++ = scan_is_space(*at) ? ' ' : *at;
    if (end == text) {
        g_free(text);
        return NULL;
    }
    *end = '\0';
    return g_strchomp(text);
}

/* Takes `html`, which may be NULL. A label matches by its whole value, so it must hold no markup.
 */
static char *as_label(char *html)
{
    if (!html || !strpbrk(html, "<&"))
        return on_one_line(html);
    GString *shown = g_string_new(NULL);
    markup_strip(slice_of(html), shown);
    g_free(html);
    return on_one_line(g_string_free(shown, FALSE));
}

void feed_item_add_category(FeedItem *item, char *category)
{
    g_autofree char *label = as_label(category);
    if (label && json_array_size(item->categories) < MOST_CATEGORIES)
        json_array_append_new(item->categories, json_string(label));
}

char *feed_resolve_link(const char *base, const char *link)
{
    if (!link || !base || strlen(base) > LONGEST_INHERITED_BYTES || g_uri_peek_scheme(link))
        return g_strdup(link);
    GUriFlags flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED;
    return g_uri_resolve_relative(base, link, flags, NULL) ?: g_strdup(link);
}

static char *inherit(const char *text)
{
    return text ? g_utf8_make_valid(text, (gssize)strnlen(text, LONGEST_INHERITED_BYTES)) : NULL;
}

static void settle_source(const Feed *feed, const FeedOrigin *origin, FeedItem *item)
{
    char **source = &item->fields[ITEM_SOURCE];
    *source = as_label(*source) ?: inherit(feed->title);
    const char *urls[] = {feed->site, item->fields[ITEM_URL], origin->url};
    for (size_t i = 0; i < G_N_ELEMENTS(urls) && !*source; i++) {
        Slice host = url_host(slice_of(urls[i] ?: ""));
        if (host.length && host.length < LONGEST_INHERITED_BYTES)
            *source = g_strndup(host.data, host.length);
    }
}

/* An update time that cannot be read is left out, since it would cost the item its place. */
static void settle_dates(FeedItem *item)
{
    char **fields = item->fields;
    for (ItemField field = ITEM_PUBLISHED; field <= ITEM_UPDATED; field++) {
        g_autofree char *written = on_one_line(fields[field]);
        fields[field] = written ? feed_date_respell(written) : NULL;
    }
    if (!fields[ITEM_PUBLISHED])
        fields[ITEM_PUBLISHED] = g_strdup(fields[ITEM_UPDATED]);
    int64_t time = 0;
    if (fields[ITEM_UPDATED] &&
        time_parse(slice_of(fields[ITEM_UPDATED]), &(TimeRules){0}, &time) != TIME_PARSED)
        g_clear_pointer(&fields[ITEM_UPDATED], g_free);
}

/* Google News's summary is a link with the title, the outlet's name, and perhaps the headlines of
 * other outlets. None of that is this story's text. */
static void set_aside_link_list(FeedItem *item)
{
    char **fields = item->fields;
    if (!fields[ITEM_SUMMARY] || !fields[ITEM_TITLE] || !fields[ITEM_SOURCE])
        return;
    g_autofree char *suffix = g_strconcat(" - ", fields[ITEM_SOURCE], NULL);
    g_autofree char *title = as_label(g_strdup(fields[ITEM_TITLE]));
    if (!title || !g_str_has_suffix(title, suffix) || *fields[ITEM_SUMMARY] != '<')
        return;
    title[strlen(title) - strlen(suffix)] = '\0';
    g_autofree char *shown = as_label(g_strdup(fields[ITEM_SUMMARY]));
    if (!shown || !g_str_has_prefix(shown, title))
        return;
    const char *rest = shown + strlen(title);
    while (g_unichar_isspace(g_utf8_get_char(rest)))
        rest = g_utf8_next_char(rest);
    if (!g_str_has_prefix(rest, fields[ITEM_SOURCE]))
        return;
    json_object_set_new(item->extensions, "description", json_string(fields[ITEM_SUMMARY]));
    g_clear_pointer(&fields[ITEM_SUMMARY], g_free);
}

/* An item without a guid is known by its link, so that it stays one story when its date is moved.
 * That does not hold for a link that other items have too, or that leads to the home page. */
static void supply_guids(const Feed *feed)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    if (feed->site)
        g_hash_table_add(seen, feed->site);
    for (guint i = 0; i < feed->items->len; i++) {
        char *url = ((FeedItem *)feed->items->pdata[i])->fields[ITEM_URL];
        if (url && !g_hash_table_add(seen, url))
            g_hash_table_add(shared, url);
    }
    for (guint i = 0; i < feed->items->len; i++) {
        char **fields = ((FeedItem *)feed->items->pdata[i])->fields;
        if (!fields[ITEM_GUID] && fields[ITEM_URL] &&
            !g_hash_table_contains(shared, fields[ITEM_URL]))
            fields[ITEM_GUID] = g_strdup(fields[ITEM_URL]);
    }
}

static void append_key(Buffer *record, const char *name)
{
    buffer_append(record, record->length ? ",\"" : "{\"", 2);
    buffer_append(record, name, strlen(name));
    buffer_append(record, "\":", 2);
}

static void append_string(Buffer *record, const char *name, const char *text)
{
    append_key(record, name);
    BUFFER_PUSH(record, char, '"');
    json_string_escape(slice_of(text), record);
    BUFFER_PUSH(record, char, '"');
}

static void append_unless_empty(Buffer *record, const char *name, const json_t *value)
{
    if (json_array_size(value) + json_object_size(value) == 0)
        return;
    g_autofree char *text = json_dumps(value, JSON_COMPACT);
    append_key(record, name);
    buffer_append(record, text, strlen(text));
}

/* The title is always written, since an item may be only a link or a picture. */
static void write_record(const FeedItem *item, int64_t arrival, Buffer *record)
{
    record->length = 0;
    for (ItemField field = 0; field < ITEM_FIELD_COUNT; field++)
        if (item->fields[field] || field == ITEM_TITLE)
            append_string(record, field_names[field], item->fields[field] ?: "");
    append_unless_empty(record, "categories", item->categories);
    append_unless_empty(record, "extensions", item->extensions);
    if (arrival && !item->fields[ITEM_PUBLISHED]) {
        char time[CALENDAR_TEXT_SIZE];
        calendar_format(arrival, NULL, time);
        append_string(record, FIELD_FIRST_POLLED, time);
    }
    BUFFER_PUSH(record, char, '}');
}

static bool is_blank(const FeedItem *item)
{
    char *const *fields = item->fields;
    return !fields[ITEM_TITLE] && !fields[ITEM_URL] && !fields[ITEM_SUMMARY] &&
           !fields[ITEM_CONTENT] && !fields[ITEM_GUID] && json_object_size(item->extensions) == 0;
}

void feed_emit(Feed *feed, const FeedOrigin *origin, FeedOutput output)
{
    if (!feed->items)
        return;
    feed->title = as_label(feed->title);
    supply_guids(feed);
    g_auto(Buffer) record = {0};
    for (guint i = 0; i < feed->items->len; i++) {
        FeedItem *item = feed->items->pdata[i];
        if (is_blank(item))
            continue;
        item->fields[ITEM_TITLE] = on_one_line(item->fields[ITEM_TITLE]);
        item->fields[ITEM_LANG] = item->fields[ITEM_LANG] ?: inherit(feed->lang);
        settle_source(feed, origin, item);
        settle_dates(item);
        set_aside_link_list(item);
        write_record(item, origin->arrival, &record);
        output.take(output.context, (Slice){record.data, record.length}, item->line);
        /* What was inherited is freed at once, so that it is not held for every item. */
        g_clear_pointer(&item->fields[ITEM_SOURCE], g_free);
        g_clear_pointer(&item->fields[ITEM_LANG], g_free);
    }
}
