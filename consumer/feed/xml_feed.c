#include "consumer/feed/xml_feed.h"

#include "base/error.h"
#include "base/scan.h"
#include "consumer/feed/items.h"
#include "consumer/feed/xml.h"

enum {
    NAME_SIZE = 80,
    MOST_NAMES = 12,
    MOST_EXTENSIONS = 100,
    /* A namespace or a base is looked at for every element within it, so a longer one is ignored.
     */
    LONGEST_ADDRESS = 1000,
};

/* The usual prefix of each namespace, by a part of its address, which feeds often misspell. The
 * elements of RSS and Atom themselves have none. NULL keeps the prefix that the feed gives. */
static const struct {
    const char *address;
    const char *prefix;
} namespaces[] = {
    {"purl.org/rss/1.0/modules/content", "content"},
    {"purl.org/dc/elements", "dc"},
    {"purl.org/dc/terms", "dc"},
    {"search.yahoo.com/mrss", "media"},
    {"itunes.com/dtds/podcast", "itunes"},
    {"prismstandard.org/namespaces", "prism"},
    {"purl.org/rss/1.0/modules", NULL},
    {"purl.org/rss/1.0", ""},
    {"w3.org/2005/atom", ""},
    {"purl.org/atom/ns", ""},
};

/* The elements that may hold each field, in order of preference. */
static const char *const element_names[ITEM_FIELD_COUNT][MOST_NAMES] = {
    [ITEM_SOURCE] = {"source", "news:source"},
    [ITEM_TITLE] = {"title", "dc:title", "media:title", "itunes:title"},
    [ITEM_URL] = {"feedburner:origlink", "link"},
    [ITEM_GUID] = {"guid", "id"},
    [ITEM_PUBLISHED] = {"pubdate", "published", "issued", "dc:issued", "dc:date", "dc:created",
                        "created", "prism:publicationdate", "date"},
    [ITEM_UPDATED] = {"updated", "modified", "dc:modified"},
    [ITEM_AUTHOR] = {"dc:creator", "author", "itunes:author"},
    [ITEM_LANG] = {"language", "dc:language"},
    [ITEM_SUMMARY] = {"description", "summary", "dc:description", "itunes:summary",
                      "media:description", "itunes:subtitle"},
    [ITEM_CONTENT] = {"content:encoded", "content", "body", "xhtml:body", "fulltext", "full-text",
                      "yandex:full-text"},
};

static const char *const category_names[] = {"category", "dc:subject", NULL};
static const char *const item_names[] = {"item", "entry", NULL};

static bool is_usable_address(const char *address)
{
    return address && strnlen(address, LONGEST_ADDRESS) < LONGEST_ADDRESS;
}

static const char *prefix_of(const xmlNs *space)
{
    const char *given = space && space->prefix ? (const char *)space->prefix : "";
    if (!space || !is_usable_address((const char *)space->href))
        return given;
    for (size_t i = 0; i < G_N_ELEMENTS(namespaces); i++)
        if (strcasestr((const char *)space->href, namespaces[i].address))
            return namespaces[i].prefix ?: given;
    return given;
}

/* An element whose prefix was never declared has it as part of its name. */
static Slice name_of(const xmlNode *element, char name[NAME_SIZE])
{
    const char *prefix = prefix_of(element->ns);
    if (!*prefix)
        return slice_of((const char *)element->name);
    g_snprintf(name, NAME_SIZE, "%s:%s", prefix, element->name);
    return slice_of(name);
}

static bool is_named(const xmlNode *element, const char *const *names)
{
    char name[NAME_SIZE];
    return scan_is_any_of(name_of(element, name), names);
}

static const xmlNode *find_child(const xmlNode *parent, const char *name)
{
    FOR_EACH_ELEMENT (child, parent)
        if (is_named(child, (const char *const[]){name, NULL}))
            return child;
    return NULL;
}

/* Returns the new base URL of an element, given that of its parent. Either may be NULL. */
static char *base_of(const xmlNode *element, const char *outer)
{
    const char *own = xml_attribute(element, "xml:base");
    outer = is_usable_address(outer) ? outer : NULL;
    return is_usable_address(own) ? feed_resolve_link(outer, own) : g_strdup(outer);
}

/* Atom's links also lead to pictures, comments and the feed itself. */
static char *read_link(const xmlNode *element, const char *outer_base)
{
    const char *address = xml_attribute(element, "href");
    const char *relation = xml_attribute(element, "rel");
    if (relation && g_ascii_strcasecmp(relation, "alternate") != 0)
        return NULL;
    g_autofree char *link = address ? g_strstrip(g_strdup(address)) : xml_text(element);
    g_autofree char *base = base_of(element, outer_base);
    return feed_resolve_link(base, link && *link ? link : NULL);
}

/* Atom's content may be a file of any type, in base 64. */
static char *read_content(const xmlNode *element)
{
    const char *type = xml_attribute(element, "type") ?: "text";
    if (strchr(type, '/') && !strstr(type, "text") && !strstr(type, "xml"))
        return NULL;
    g_autofree char *text = xml_text(element);
    if (!text || g_strcmp0(xml_attribute(element, "mode"), "base64") != 0)
        return g_steal_pointer(&text);
    gsize length = 0;
    g_autofree guchar *decoded = g_base64_decode(text, &length);
    return length ? g_utf8_make_valid((const char *)decoded, (gssize)length) : NULL;
}

/* RSS has a name as the element's text, and Atom in one of its children. */
static char *read_name(const xmlNode *element, const char *child_name)
{
    const xmlNode *child = find_child(element, child_name);
    if (child || xmlFirstElementChild((xmlNode *)element))
        return child ? xml_text(child) : NULL;
    return xml_text(element);
}

static char *read_field(ItemField field, const xmlNode *element, const char *base)
{
    switch (field) {
    case ITEM_URL:
        return read_link(element, base);
    case ITEM_SOURCE:
        return read_name(element, "title");
    case ITEM_AUTHOR:
        return read_name(element, "name");
    default:
        return read_content(element);
    }
}

typedef struct {
    FeedItem *item;
    const char *base;
    size_t ranks[ITEM_FIELD_COUNT]; /* of the element that gave each field; the lowest wins */
} ItemReader;

/* Returns whether the element is one that holds a field. */
static bool consider_element(ItemReader *reader, const xmlNode *element, Slice name)
{
    for (ItemField field = 0; field < ITEM_FIELD_COUNT; field++) {
        for (size_t rank = 0; element_names[field][rank]; rank++) {
            if (!scan_is_any_of(name, (const char *const[]){element_names[field][rank], NULL}))
                continue;
            /* Of an entry's links, the one to a web page is preferred. */
            rank += field == ITEM_URL && !strstr(xml_attribute(element, "type") ?: "html", "html");
            char **kept = &reader->item->fields[field];
            char *value = *kept && rank >= reader->ranks[field]
                              ? NULL
                              : read_field(field, element, reader->base);
            if (value) {
                g_free(*kept);
                *kept = value;
                reader->ranks[field] = rank;
            }
            return true;
        }
    }
    return false;
}

/* Counts of comments are left out, or each new comment would make a new version of the story. */
static void add_extension(FeedItem *item, const xmlNode *element, Slice name)
{
    static const char *const counts[] = {"slash:comments", "thr:total", NULL};
    if (xmlFirstElementChild((xmlNode *)element) || scan_is_any_of(name, counts) ||
        json_object_size(item->extensions) >= MOST_EXTENSIONS ||
        json_object_get(item->extensions, name.data))
        return;
    g_autofree char *text = xml_text(element) ?: g_strdup(xml_attribute(element, "url"));
    if (text)
        json_object_set_new(item->extensions, name.data, json_string(text));
}

static void read_elements(ItemReader *reader, const xmlNode *parent)
{
    FOR_EACH_ELEMENT (element, parent) {
        char storage[NAME_SIZE];
        Slice name = name_of(element, storage);
        if (slice_equal(name, slice_of("media:group")))
            read_elements(reader, element);
        else if (scan_is_any_of(name, category_names))
            feed_item_add_category(reader->item,
                                   g_strdup(xml_attribute(element, "term")) ?: xml_text(element));
        else if (!consider_element(reader, element, name))
            add_extension(reader->item, element, name);
    }
}

static void read_item(FeedItem *item, const xmlNode *element, const char *outer_base)
{
    g_autofree char *base = base_of(element, outer_base);
    read_elements(&(ItemReader){.item = item, .base = base}, element);
    char **fields = item->fields;
    fields[ITEM_GUID] = fields[ITEM_GUID] ?: g_strdup(xml_attribute(element, "rdf:about"));
    fields[ITEM_LANG] = fields[ITEM_LANG] ?: g_strdup(xml_attribute(element, "xml:lang"));
    const xmlNode *guid = fields[ITEM_URL] ? NULL : find_child(element, "guid");
    bool is_denied = guid && g_strcmp0(xml_attribute(guid, "isPermaLink"), "false") == 0;
    if (!fields[ITEM_URL] && !is_denied && g_str_has_prefix(fields[ITEM_GUID] ?: "", "http"))
        fields[ITEM_URL] = g_strdup(fields[ITEM_GUID]);
}

/* RSS 1.0 has its items beside the channel, and others within it. */
static void find_items(Feed *feed, const xmlNode *element, const char *base, uint64_t lines_before)
{
    if (is_named(element, item_names)) {
        long line = xmlGetLineNo(element);
        read_item(feed_add_item(feed, lines_before + (uint64_t)MAX(line, 1)), element, base);
        return;
    }
    g_autofree char *inner_base = base_of(element, base);
    FOR_EACH_ELEMENT (child, element)
        find_items(feed, child, inner_base, lines_before);
}

/* A channel has the same elements for its title, link and language as an item does. */
static void read_channel(Feed *feed, const xmlNode *root, const char *url)
{
    const xmlNode *channel = find_child(root, "channel") ?: root;
    g_auto(Feed) scratch = {0};
    FeedItem *about = feed_add_item(&scratch, 0);
    g_autofree char *base = base_of(root, url);
    read_item(about, channel, base);
    feed->title = g_steal_pointer(&about->fields[ITEM_TITLE]);
    feed->site = g_steal_pointer(&about->fields[ITEM_URL]);
    feed->lang = g_steal_pointer(&about->fields[ITEM_LANG]);
}

bool xml_feed_read(Slice bytes, uint64_t lines_before, const FeedOrigin *origin, FeedOutput output,
                   GError **error)
{
    bool complete = false;
    g_autoptr(xmlDoc) document = xml_parse(bytes, origin->charset, &complete, error);
    if (!document)
        return false;
    const xmlNode *root = xmlDocGetRootElement(document);
    bool is_lone_item = is_named(root, item_names);
    g_auto(Feed) feed = {0};
    if (!is_lone_item)
        read_channel(&feed, root, origin->url);
    if (complete || !is_lone_item)
        find_items(&feed, root, origin->url ?: feed.site, lines_before);
    feed_emit(&feed, origin, output);
    return complete || FAIL(error, ERROR_RECORD,
                            "the feed ends at line %" G_GUINT64_FORMAT
                            " with an element still open, so it is cut short or broken; the items "
                            "before that were read",
                            lines_before + scan_count_lines(slice_trim(bytes)) + 1);
}
