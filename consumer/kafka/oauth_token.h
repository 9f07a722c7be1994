/* Reads one OAuth bearer token from a file, or from what a command prints. The text is either the
 * token itself or the JSON reply of a token endpoint. No error quotes the text or the command. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *value;
    /* In milliseconds since the epoch. It comes from a JWT's `exp` or the reply's `expires_in`, and
     * is otherwise OAUTH_ASSUMED_LIFETIME from now. */
    int64_t expires_at;
} OauthToken;

void oauth_token_clear(OauthToken *token);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OauthToken, oauth_token_clear)

/* Each fills a cleared token, or fails with ERROR_FAILED. An expired token is a failure. `now` is
 * in milliseconds since the epoch. */
bool oauth_token_parse(const char *text, int64_t now, OauthToken *token, GError **error);
bool oauth_token_from_file(const char *path, OauthToken *token, GError **error);

/* Runs the command with /bin/sh. It is killed after OAUTH_COMMAND_TIMEOUT, or once `cancelled`. */
bool oauth_token_from_command(const char *command, const atomic_bool *cancelled, OauthToken *token,
                              GError **error);

/* Returns the time in milliseconds since the epoch. */
static inline int64_t oauth_clock(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}
