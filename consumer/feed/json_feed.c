/* JSON Feed, versions 1 and 1.1. */
#include "base/scan.h"
#include "consumer/feed/items.h"
#include "consumer/limits.h"
#include "consumer/record/fields.h"

enum {
    VERSION_WITHIN_BYTES = 1024, /* the format asks for the version to come first */
    VERSION_BYTES = 48,
};

/* The members that may hold each field, in order of preference. */
static const char *const member_paths[ITEM_FIELD_COUNT][3] = {
    [ITEM_TITLE] = {"title"},
    [ITEM_URL] = {"url", "external_url"},
    [ITEM_GUID] = {"id"},
    [ITEM_PUBLISHED] = {"date_published"},
    [ITEM_UPDATED] = {"date_modified"},
    [ITEM_AUTHOR] = {"authors.name", "author.name"},
    [ITEM_LANG] = {"language"},
    [ITEM_SUMMARY] = {"summary"},
    [ITEM_CONTENT] = {"content_html", "content_text"},
};

/* Returns a new copy of a string or a number, or NULL if `node` is missing or holds no text. */
static char *copy_text(const JsonNode *node)
{
    Slice text = node ? slice_trim(node->text) : slice_of("");
    return text.length ? g_utf8_make_valid(text.data, (gssize)text.length) : NULL;
}

/* The names of a publisher's own members start with an underscore. */
static void add_extensions(FeedItem *item, const JsonNode *object)
{
    static const char *const others[] = {"external_url", "image", "attachments", NULL};
    FOR_EACH_CHILD (member, object) {
        if (slice_starts_with(member->key, slice_of("_")) || scan_is_any_of(member->key, others))
            json_object_setn_new(
                item->extensions, member->key.data, member->key.length,
                json_loadb(member->raw.data, member->raw.length, JSON_DECODE_ANY, NULL));
    }
}

static void read_item(FeedItem *item, const JsonNode *object, const char *base)
{
    char **fields = item->fields;
    for (ItemField field = 0; field < ITEM_FIELD_COUNT; field++)
        for (const char *const *path = member_paths[field]; *path && !fields[field]; path++)
            fields[field] = copy_text(field_at(object, *path, NULL));
    g_autofree char *link = fields[ITEM_URL];
    bool id_is_link = g_str_has_prefix(fields[ITEM_GUID] ?: "", "http");
    fields[ITEM_URL] = feed_resolve_link(base, !link && id_is_link ? fields[ITEM_GUID] : link);
    const JsonNode *tags = field_named(object, "tags") ?: &(JsonNode){.size = 1};
    FOR_EACH_CHILD (tag, tags)
        feed_item_add_category(item, copy_text(tag));
    add_extensions(item, object);
}

/* A version is an address on the format's site. */
static bool is_version(Slice text)
{
    static const char site[] = "jsonfeed.org";
    return text.length && memmem(text.data, MIN(text.length, VERSION_BYTES), site, strlen(site));
}

bool json_feed_declares_itself(Slice object)
{
    static const char key[] = "\"version\"";
    const char *found =
        memmem(object.data, MIN(object.length, VERSION_WITHIN_BYTES), key, strlen(key));
    return found && is_version(slice_between(found, slice_end(object)));
}

bool json_feed_may_start(Slice head)
{
    head = slice_trim_start(scan_past_mark(head));
    if (!slice_starts_with(head, slice_of("{")) || !json_feed_declares_itself(head))
        return false;
    Slice first = slice_trim(scan_line(&head));
    return first.length > LIMIT_RECORD_BYTES || !slice_ends_with(first, slice_of("}"));
}

bool json_feed_read(const JsonNode *object, const FeedOrigin *origin, FeedOutput output)
{
    const JsonNode *items = field_named(object, "items");
    if (!items || items->kind != NODE_ARRAY || !is_version(field_text(object, "version")))
        return false;
    g_auto(Feed) feed = {
        .title = copy_text(field_named(object, "title")),
        .site = copy_text(field_named(object, "home_page_url")),
        .lang = copy_text(field_named(object, "language")),
    };
    uint64_t line = 1;
    const char *counted = object->raw.data;
    FOR_EACH_CHILD (item, items) {
        line += scan_count_lines(slice_between(counted, item->raw.data));
        counted = item->raw.data;
        if (item->kind == NODE_OBJECT)
            read_item(feed_add_item(&feed, line), item, origin->url ?: feed.site);
    }
    feed_emit(&feed, origin, output);
    return true;
}
