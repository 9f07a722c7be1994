#include "consumer/feed/xml.h"

#include "base/error.h"
#include "base/scan.h"
#include "consumer/feed/charset.h"
#include "consumer/feed/xml_repair.h"
#include "consumer/feed/xml_scan.h"

#include <libxml/parser.h>
#include <pthread.h>

/* XML_PARSE_HUGE lifts the limit on the length of a text. Its limits on entities and on depth are
 * not needed after xml_repair. */
#define PARSER_OPTIONS                                                                             \
    (XML_PARSE_RECOVER | XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |               \
     XML_PARSE_HUGE | XML_PARSE_BIG_LINES | XML_PARSE_COMPACT)

xmlDoc *xml_parse(Slice bytes, const char *charset, bool *complete, GError **error)
{
    static pthread_once_t initialised = PTHREAD_ONCE_INIT;
    pthread_once(&initialised, xmlInitParser);
    g_auto(Buffer) converted = {0};
    Slice text = charset_to_utf8(bytes, charset, &converted);
    if (!text.data) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "it is not UTF-8 and declares no other encoding; name that with --encoding, "
                    "such as GB18030 or Windows-1251");
        return NULL;
    }
    g_auto(Buffer) repaired = {0};
    *complete = xml_repair(text, &repaired);
    g_autoptr(xmlDoc) document =
        xmlReadMemory(repaired.data, (int)repaired.length, NULL, "UTF-8", PARSER_OPTIONS);
    if (document && xmlDocGetRootElement(document))
        return g_steal_pointer(&document);
    g_set_error(error, TIDINGS_ERROR, ERROR_RECORD, "its XML is broken from the first tag on");
    return NULL;
}

static Slice local_name(const xmlChar *name)
{
    return xml_scan_local_name(slice_of((const char *)name));
}

const char *xml_attribute(const xmlNode *element, const char *name)
{
    const char *const wanted[] = {xml_scan_local_name(slice_of(name)).data, NULL};
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        const xmlNode *value = attribute->children;
        if (value && value->content && *value->content &&
            scan_is_any_of(local_name(attribute->name), wanted))
            return (const char *)value->content;
    }
    return NULL;
}

static void append_escaped(GString *html, const char *text, const char *specials)
{
    while (*text) {
        size_t plain = strcspn(text, specials);
        g_string_append_len(html, text, (gssize)plain);
        text += plain;
        if (*text)
            g_string_append(html, *text == '&' ? "&amp;" : *text == '<' ? "&lt;" : "&quot;");
        text += *text != '\0';
    }
}

static void append_children(GString *html, const xmlNode *parent, bool is_xhtml);

static void append_element(GString *html, const xmlNode *element, bool is_xhtml)
{
    const char *name = local_name(element->name).data;
    g_string_append_printf(html, "<%s", name);
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        const xmlNode *value = attribute->children;
        g_string_append_printf(html, " %s=\"", attribute->name);
        append_escaped(html, value && value->content ? (const char *)value->content : "", "&<\"");
        g_string_append_c(html, '"');
    }
    g_string_append(html, element->children ? ">" : "/>");
    append_children(html, element, is_xhtml);
    if (element->children)
        g_string_append_printf(html, "</%s>", name);
}

/* The text of XHTML is plain, so it is escaped. Any other text may be HTML already. */
static void append_children(GString *html, const xmlNode *parent, bool is_xhtml)
{
    for (const xmlNode *child = parent->children; child; child = child->next) {
        if (child->type == XML_ELEMENT_NODE)
            append_element(html, child, is_xhtml);
        else if (child->content)
            append_escaped(html, (const char *)child->content,
                           is_xhtml && child->type == XML_TEXT_NODE ? "&<" : "");
    }
}

char *xml_text(const xmlNode *element)
{
    const char *type = xml_attribute(element, "type");
    bool is_xhtml = type && strstr(type, "xhtml");
    /* Atom wraps XHTML in a <div> that is no part of it. */
    const xmlNode *wrapper = is_xhtml ? xmlFirstElementChild((xmlNode *)element) : NULL;
    if (wrapper && xmlChildElementCount((xmlNode *)element) == 1 &&
        slice_equal(local_name(wrapper->name), slice_of("div")))
        element = wrapper;
    g_autoptr(GString) html = g_string_new(NULL);
    append_children(html, element, is_xhtml);
    Slice text = slice_trim((Slice){html->str, html->len});
    return text.length ? g_utf8_make_valid(text.data, (gssize)text.length) : NULL;
}
