#include "base/url.h"

#include "base/scan.h"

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
    if (!name.length)
        return false;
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

/* Whether a parameter's value names the way that a reader came, as in ?cid=rss or ?ref=rss2. */
static bool names_channel(Slice value)
{
    static const char *const channels[] = {"rss",   "rss_",   "rss1",    "rss2",
                                           "rss20", "rss2.0", "rssfeed", NULL};
    return is_listed(value, channels);
}

static bool is_tracking(Slice parameter)
{
    static const char *const always[] = {
        "utm_",       "at_",         "mtm_",        "guce_",          "itm_",
        "hsa_",       "__twitter_",  "pk_campaign", "pk_kwd",         "pk_source",
        "pk_medium",  "ns_campaign", "ns_mchannel", "ns_source",      "ns_linkname",
        "ns_fee",     "mc_cid",      "mc_eid",      "fbclid",         "gclid",
        "dclid",      "gbraid",      "wbraid",      "msclkid",        "yclid",
        "twclid",     "ttclid",      "igshid",      "igsh",           "srsltid",
        "gad_source", "_ga",         "_gl",         "_hsenc",         "_hsmi",
        "mkt_tok",    "ocid",        "ncid",        "cmpid",          "cmp",
        "intcmp",     "icid",        "s_cid",       "smid",           "smtyp",
        "xtor",       "ito",         "spm",         "wt_mc",          "wt.mc_id",
        "guccounter", "maca",        "ref_src",     "ref_url",        "referrer",
        "referer",    "feedtype",    "feedname",    "traffic_source", "__source",
        "sr_share",   "ftag",        "ftcamp",      "taid",           "mbid",
        "srnd",       "sref",        "wpisrc",      "yptr",           ".tsrc",
        "soc_src",    "soc_trk",     "cvid",        "isappinstalled", NULL};
    /* Some sites number their pages with these, as in ?ref=1042. */
    static const char *const unless_numbered[] = {"ref",   "src",      "source", "from", "via",
                                                  "mod",   "partner",  "emc",    "rss",  "feed",
                                                  "share", "campaign", NULL};
    Slice name = take_until(&parameter, '=');
    Slice sign;
    slice_take(&parameter, 1, &sign);
    bool is_rss_flag = names_channel(name) && slice_equal(parameter, slice_of("1"));
    return name.length == 0 || is_listed(name, always) || names_channel(parameter) || is_rss_flag ||
           (is_listed(name, unless_numbered) && !has_digit(parameter));
}

/* Whether a fragment names a part that every page has. Any other may name a live page's entry. */
static bool is_common_anchor(Slice fragment)
{
    static const char *const anchors[] = {
        "#",        "#comments",     "#comment", "#respond", "#disqus_thread", "#top", "#main",
        "#content", "#main-content", "#article", "#more",    "#rss",           NULL};
    return is_listed(fragment, anchors) || slice_starts_with(fragment, slice_of("#:~:"));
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

static bool has_parameters(Slice url)
{
    return url.length && scan_for(url.data, slice_end(url), '?', '#', '#') != slice_end(url);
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
    if (is_common_anchor(url))
        url.length = 0;
    /* A fragment without a value names a place on the page, whatever it is called. */
    if (memchr(url.data, '=', url.length))
        append_kept(url, scratch);
    else
        buffer_append(scratch, url.data, url.length);
    return (Slice){scratch->data, scratch->length};
}

/* Takes `prefix`, which is in lower case, off the start of `text` if it is there in either case.
 * Every record's URL comes here, so the usual outcomes are settled without a call. */
static inline bool skip_prefix(Slice *text, const char *prefix)
{
    size_t length = strlen(prefix);
    Slice skipped;
    return text->length >= length && (*text->data | ASCII_CASE_BIT) == *prefix &&
           (memcmp(text->data, prefix, length) == 0 ||
            g_ascii_strncasecmp(text->data, prefix, length) == 0) &&
           slice_take(text, length, &skipped);
}

static Slice without_suffix(Slice text, const char *suffix)
{
    text.length -= slice_ends_with(text, slice_of(suffix)) ? strlen(suffix) : 0;
    return text;
}

static bool is_plain_host(Slice url)
{
    for (size_t i = 0; i < url.length && url.data[i] != '/'; i++) {
        if (url.data[i] == ':' || g_ascii_isupper(url.data[i]))
            return false;
    }
    return true;
}

static Slice respell_page(Slice url, const char *default_port, Buffer *out)
{
    g_auto(Buffer) untracked = {0};
    url = url_without_tracking(url, &untracked);
    Slice rest = url;
    rest = take_until(&rest, '#');
    Slice path = take_until(&rest, '?');
    url = slice_after(url, path.length);
    Slice host = without_suffix(take_until(&path, '/'), default_port);
    path = without_suffix(path, "/");
    out->length = 0;
    buffer_append(out, host.data, host.length);
    for (size_t i = 0; i < host.length; i++)
        out->data[i] = g_ascii_tolower(out->data[i]);
    buffer_append(out, path.data, path.length);
    buffer_append(out, url.data, url.length);
    return (Slice){out->data, out->length};
}

Slice url_page(Slice url, Buffer *scratch)
{
    bool is_secure = skip_prefix(&url, "https://");
    if (!is_secure && !skip_prefix(&url, "http://"))
        return url_without_tracking(url, scratch);
    skip_prefix(&url, "www.");
    if (is_plain_host(url) && !has_parameters(url))
        return without_suffix(url, "/");
    return respell_page(url, is_secure ? ":443" : ":80", scratch);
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
