/* Decides who may be answered (docs/api.md, "Security"). */
#pragma once

#include <glib.h>

typedef struct {
    char *token;         /* or NULL */
    GStrv allowed_hosts; /* as address_host gives them */
} Guard;

/* A request's headers; each may be NULL. */
typedef struct {
    const char *host;
    const char *origin;
    const char *fetch_site;
    const char *authorization;
} Credentials;

typedef enum {
    AUDIENCE_PUBLIC, /* probes, and the dashboard's files, which a link on any page may lead to */
    AUDIENCE_USERS,  /* all that shows or changes data */
} Audience;

/* 0 if the request may go on. Otherwise an HTTP status, and `reason` is set to a static string. */
unsigned guard_check(const Guard *guard, const Credentials *credentials, Audience audience,
                     const char **reason);
