/* Checks the Host, the origin and the token of a request (docs/api.md, "Security"). */
#pragma once

#include <glib.h>

typedef struct {
    char *token;         /* or NULL */
    GStrv allowed_hosts; /* as address_host gives them */
} AuthPolicy;

/* A request's headers; each may be NULL. */
typedef struct {
    const char *host;
    const char *origin;
    const char *fetch_site;
    const char *requested_with;
    const char *authorization;
} Credentials;

typedef enum {
    AUTH_PUBLIC,    /* probes and static files, which any page may link to */
    AUTH_PROTECTED, /* everything that shows or changes data */
} AuthLevel;

/* Returns 0 if the request is allowed. Otherwise it returns an HTTP status, and sets `reason` to a
 * static string. */
unsigned auth_check(const AuthPolicy *auth, const Credentials *credentials, AuthLevel level,
                    const char **reason);
