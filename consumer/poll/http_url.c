#include "consumer/poll/http_url.h"

#include "base/scan.h"

#include <curl/curl.h>

enum {
    DECIMAL = 10,
    SHORTEST_KEY = 12,
    SHORTEST_KEY_OF_WORDS = 20,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

/* Returns a new string, which is empty if the URL lacks that part. */
static char *get_part(CURLU *parsed, CURLUPart part, unsigned flags)
{
    char *value = NULL;
    curl_url_get(parsed, part, &value, flags);
    char *copy = g_strdup(value ?: "");
    curl_free(value);
    return copy;
}

/* A name in a path is made of words, or is short. A key is long, and has digits or capitals. */
static bool looks_like_key(const char *step)
{
    size_t length = strcspn(step, ".");
    bool has_digit = strcspn(step, G_CSET_DIGITS) < length;
    bool has_capital = strcspn(step, G_CSET_A_2_Z) < length;
    bool has_words = strcspn(step, "-_") < length;
    return (has_digit && length >= (has_words ? SHORTEST_KEY_OF_WORDS : SHORTEST_KEY)) ||
           (has_capital && length >= SHORTEST_KEY_OF_WORDS) || strpbrk(step, "=;:") ||
           strlen(step + length) >= SHORTEST_KEY_OF_WORDS;
}

static void append_path(GString *shown, const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path + (*path == '/'), "/", 0);
    for (char **step = steps; *step; step++)
        g_string_append_printf(shown, "/%s", looks_like_key(*step) ? SECRET_MASK : *step);
}

static void append_query(GString *shown, const char *query)
{
    static const char *const searches[] = {"q",        "query",   "category", "country", "lang",
                                           "language", "sources", "domains",  "section", "topic",
                                           "format",   "mode",    NULL};
    g_auto(GStrv) parameters = g_strsplit(query, "&", 0);
    for (char **parameter = parameters; *parameter; parameter++) {
        Slice name = {*parameter, strcspn(*parameter, "=")};
        bool has_value = name.data[name.length] == '=';
        g_string_append_c(shown, parameter == parameters ? '?' : '&');
        if (scan_is_any_of(name, searches) && !strchr(*parameter, ';'))
            g_string_append(shown, *parameter);
        else if (has_value && name.length < SHORTEST_KEY_OF_WORDS)
            g_string_append_printf(shown, "%.*s=" SECRET_MASK, (int)name.length, name.data);
        else
            g_string_append(shown, SECRET_MASK);
    }
}

static void describe(CURLU *parsed, const char *scheme, HttpUrl *url)
{
    g_autofree char *host = get_part(parsed, CURLUPART_HOST, 0);
    g_autofree char *port = get_part(parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    g_autofree char *unusual_port = get_part(parsed, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
    g_autofree char *path = get_part(parsed, CURLUPART_PATH, 0);
    g_autofree char *query = get_part(parsed, CURLUPART_QUERY, 0);
    GString *shown = g_string_new(NULL);
    g_string_printf(shown, "%s://%s%s%s", scheme, host, *unusual_port ? ":" : "", unusual_port);
    const char *bare_host = host + (*host == '[');
    *url = (HttpUrl){
        .text = get_part(parsed, CURLUPART_URL, 0),
        .host = g_ascii_strdown(bare_host, (gssize)strcspn(bare_host, "]")),
        .port = (unsigned)g_ascii_strtoull(port, NULL, DECIMAL),
        .is_secure = g_str_equal(scheme, "https"),
    };
    append_path(shown, path);
    url->base = g_strdup(shown->str);
    append_query(shown, query);
    url->shown = g_string_free(shown, FALSE);
}

bool http_url_parse(const char *text, const HttpUrl *base, HttpUrl *url)
{
    *url = (HttpUrl){0};
    /* Searches are often typed with spaces and quotation marks. */
    g_autofree char *escaped = g_uri_escape_string(text, "!#$%&'()*+,/:;=?@[]", TRUE);
    g_autoptr(CURLU) parsed = curl_url();
    if ((base && curl_url_set(parsed, CURLUPART_URL, base->text, 0) != CURLUE_OK) ||
        curl_url_set(parsed, CURLUPART_URL, escaped, CURLU_URLENCODE) != CURLUE_OK)
        return false;
    g_autofree char *scheme = get_part(parsed, CURLUPART_SCHEME, 0);
    if (!g_str_equal(scheme, "http") && !g_str_equal(scheme, "https"))
        return false;
    describe(parsed, scheme, url);
    return true;
}

void http_url_clear(HttpUrl *url)
{
    g_free(url->text);
    g_free(url->host);
    g_free(url->base);
    g_free(url->shown);
    *url = (HttpUrl){0};
}

HttpUrl http_url_copy(const HttpUrl *url)
{
    return (HttpUrl){g_strdup(url->text), g_strdup(url->host), url->port,
                     url->is_secure,      g_strdup(url->base), g_strdup(url->shown)};
}
