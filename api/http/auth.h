/* Decides who may be answered (docs/api.md, "Security"). */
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
    const char *authorization;
} Credentials;

typedef enum {
    AUTH_PUBLIC, /* probes, and the dashboard's files, which a link on any page may lead to */
    AUTH_PROTECTED,  /* all that shows or changes data */
} AuthLevel;

/* 0 if the request may go on. Otherwise an HTTP status, and `reason` is set to a static string. */
unsigned auth_check(const AuthPolicy *auth, const Credentials *credentials, AuthLevel level,
                     const char **reason);
