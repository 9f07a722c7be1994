#include "base/url.h"

/* Returns the start of `rest`, up to the first `end` if there is one, and takes it off `rest`. */
static Slice take_until(Slice *rest, char end)
{
    const char *found = rest->length ? memchr(rest->data, end, rest->length) : NULL;
    Slice taken = {0};
    slice_take(rest, found ? (size_t)(found - rest->data) : rest->length, &taken);
    return taken;
}

/* A listed name that ends in an underscore stands for every name that starts with it. */
static bool is_listed(Slice name, const char *const *list)
{
    for (char first = g_ascii_tolower(name.data[0]); *list; list++) {
        if ((*list)[0] != first)
            continue;
        size_t length = strlen(*list);
        bool fits = (*list)[length - 1] == '_' ? name.length >= length : name.length == length;
        if (fits && g_ascii_strncasecmp(name.data, *list, length) == 0)
            return true;
    }
    return false;
}

static bool has_digit(Slice text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (g_ascii_isdigit(text.data[i]))
            return true;
    }
    return false;
}

static bool is_tracking(Slice parameter)
{
    static const char *const always[] = {
        "utm_",   "at_",     "ns_",     "mc_",      "mtm_",     "pk_",      "guce_",
        "fbclid", "gclid",   "dclid",   "gbraid",   "wbraid",   "msclkid",  "yclid",
        "twclid", "igshid",  "_ga",     "_gl",      "_hsenc",   "_hsmi",    "mkt_tok",
        "ocid",   "ncid",    "cmpid",   "cmp",      "intcmp",   "icid",     "smid",
        "smtyp",  "xtor",    "ito",     "spm",      "wt_mc",    "wt.mc_id", "guccounter",
        "maca",   "ref_src", "ref_url", "referrer", "feedtype", "feedname", "traffic_source",
        NULL};
    /* Some sites number their pages with these, as in ?ref=1042. */
    static const char *const unless_numbered[] = {"ref",     "src", "source", "from", "via", "mod",
                                                  "partner", "emc", "rss",    "feed", NULL};
    Slice name = take_until(&parameter, '=');
    return name.length == 0 || is_listed(name, always) ||
           (is_listed(name, unless_numbered) && !has_digit(parameter));
}

/* Appends what is kept of a query or a fragment, which starts with its `?` or `#`. */
static void append_kept(Slice part, Buffer *out)
{
    const char *separator = part.data;
    for (Slice mark; slice_take(&part, 1, &mark);) {
        Slice parameter = take_until(&part, '&');
        /* A URL that was copied out of XML may still have its ampersands escaped. */
        if (slice_starts_with(parameter, slice_of("amp;")))
            slice_take(&parameter, strlen("amp;"), &mark);
        if (is_tracking(parameter))
            continue;
        buffer_append(out, separator, 1);
        buffer_append(out, parameter.data, parameter.length);
        separator = "&";
    }
}

Slice url_without_tracking(Slice url, Buffer *scratch)
{
    Slice whole = url;
    Slice query = take_until(&url, '#');
    Slice page = take_until(&query, '?');
    if (page.length == whole.length)
        return whole;
    scratch->length = 0;
    buffer_append(scratch, page.data, page.length);
    append_kept(query, scratch);
    /* A fragment without a value names a place on the page, whatever it is called. */
    if (memchr(url.data, '=', url.length))
        append_kept(url, scratch);
    else
        buffer_append(scratch, url.data, url.length);
    return (Slice){scratch->data, scratch->length};
}

Slice url_host(Slice url)
{
    Slice skipped = take_until(&url, '/');
    if (!slice_starts_with(url, slice_of("//")))
        return slice_of("");
    slice_take(&url, strlen("//"), &skipped);
    if (slice_starts_with(url, slice_of("www.")))
        slice_take(&url, strlen("www."), &skipped);
    for (const char *end = "/?#"; *end; end++)
        url = take_until(&url, *end);
    return url;
}
