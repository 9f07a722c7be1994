/* An http or https URL, parsed by libcurl so that its host is the one that libcurl connects to. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SECRET_MASK "***"

/* It owns its strings. Only `host`, `base` and `shown` may be logged. */
typedef struct {
    char *text;
    char *host; /* in lower case; an IPv6 address has no brackets */
    unsigned port;
    bool is_secure;
    char *base; /* `shown` without the query. Stories keep the links that are resolved by it. */
    /* Without the user and password, and with SECRET_MASK for each part of the path that looks like
     * a key, and for each parameter's value unless it is known to hold a search. */
    char *shown;
} HttpUrl;

/* Returns false, and leaves `url` zeroed, unless `text` is such a URL. It may be relative to
 * `base`, if that is not NULL. */
bool http_url_parse(const char *text, const HttpUrl *base, HttpUrl *url);

HttpUrl http_url_copy(const HttpUrl *url);

void http_url_clear(HttpUrl *url);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpUrl, http_url_clear)
