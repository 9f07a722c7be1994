/* Finds the parts of XML text without parsing it. The text may be malformed, and in any encoding
 * that keeps ASCII as it is. */
#pragma once

#include "base/slice.h"

#define CDATA_START "<![CDATA["
#define CDATA_END "]]>"

/* The name that `text` starts with, with any prefix. It is empty if there is none. */
Slice xml_scan_name(Slice text);

/* `name` without its prefix. */
Slice xml_scan_local_name(Slice name);

/* The length of the comment, processing instruction or declaration that `text` starts with, or 0.
 * One that is never closed runs to the end. */
size_t xml_scan_ignored(Slice text);

/* The length of the CDATA section that `text` starts with, or 0. One that is never closed runs to
 * the end. */
size_t xml_scan_cdata(Slice text);

/* Returns `text` from the start tag of its root element on, or an empty slice if it has none. What
 * a server's script printed before the XML declaration is passed over. */
Slice xml_scan_root(Slice text);

/* The length of the first document in `text`, up to the end tag of its root element. It is 0 if
 * that has not come. */
size_t xml_scan_document(Slice text);
