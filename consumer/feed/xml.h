/* Parses XML with libxml2, after xml_repair. The parser reads no file and no address, and expands
 * no entity. Any thread may call these functions. */
#pragma once

#include "base/slice.h"

#include <glib.h>
#include <libxml/tree.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

/* Parses the first document in `bytes`. `charset` is as for charset_to_utf8. Sets `complete` to
 * what xml_repair returns. Fails with ERROR_USAGE if --encoding would help, and otherwise with
 * ERROR_RECORD. The document has a root element. */
xmlDoc *xml_parse(Slice bytes, const char *charset, bool *complete, GError **error);

#define FOR_EACH_ELEMENT(child, parent)                                                            \
    for (const xmlNode *child = xmlFirstElementChild((xmlNode *)(parent)); child;                  \
         child = xmlNextElementSibling((xmlNode *)child))

/* Borrows the value of an attribute such as "href" or "xml:base", whatever its letter case and
 * prefix. Returns NULL if it is missing or empty. */
const char *xml_attribute(const xmlNode *element, const char *name);

/* Returns the trimmed text of an element as a new string, or NULL if it has none. Elements within
 * it are written as HTML. */
char *xml_text(const xmlNode *element);
