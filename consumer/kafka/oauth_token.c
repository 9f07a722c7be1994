#include "consumer/kafka/oauth_token.h"

#include "base/error.h"
#include "consumer/kafka/connection.h"
#include "consumer/kafka/limits.h"
#include "index/time/calendar.h"

#include <jansson.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    JWT_PARTS = 3, /* a header, the claims and a signature */
    BASE64_GROUP = 4,
    PIPE_READ_BYTES = 4096,
};

/* Later expiries, in seconds, are cut to this so that they fit in microseconds. */
#define LATEST_EXPIRY 1e12

void oauth_token_clear(OauthToken *token)
{
    g_clear_pointer(&token->value, g_free);
}

/* Returns the `exp` claim in seconds, or 0 if the token is no JWT or has none. */
static double jwt_expiry(const char *value)
{
    g_auto(GStrv) parts = g_strsplit(value, ".", 0);
    if (g_strv_length(parts) != JWT_PARTS)
        return 0;
    g_autoptr(GString) encoded =
        g_string_new(g_strdelimit(g_strdelimit(parts[1], "-", '+'), "_", '/'));
    while (encoded->len % BASE64_GROUP)
        g_string_append_c(encoded, '=');
    gsize length = 0;
    g_autofree guchar *text = g_base64_decode(encoded->str, &length);
    json_auto_t *claims = json_loadb((const char *)text, length, 0, NULL);
    return json_number_value(json_object_get(claims, "exp"));
}

bool oauth_token_parse(const char *text, int64_t now, OauthToken *token, GError **error)
{
    json_auto_t *reply = json_loads(text, 0, NULL);
    if (reply && !(text = json_string_value(json_object_get(reply, "access_token"))))
        return FAIL(error, ERROR_FAILED, "it gave JSON without an access_token");
    g_autofree char *value = g_strstrip(g_strdup(text));
    if (!g_regex_match_simple("^[!-~]+$", value, G_REGEX_RAW, 0))
        return FAIL(error, ERROR_FAILED,
                    *value ? "it gave text that is not one token" : "it gave no token");
    double expiry = jwt_expiry(value);
    double lifetime = json_number_value(json_object_get(reply, "expires_in"));
    if (expiry <= 0 && lifetime > 0)
        expiry = (double)now / SECOND_MS + lifetime;
    token->expires_at = expiry > 0 ? (int64_t)(MIN(expiry, LATEST_EXPIRY) * SECOND_MS)
                                   : now + OAUTH_ASSUMED_LIFETIME;
    if (token->expires_at <= now)
        return FAIL(error, ERROR_FAILED, "its token expired %" G_GINT64_FORMAT " s ago",
                    (now - token->expires_at) / SECOND_MS);
    token->value = g_steal_pointer(&value);
    return true;
}

bool oauth_token_from_file(const char *path, OauthToken *token, GError **error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    /* GLib's message names the path, which is a token if the user has mixed up the two. */
    if (!g_file_get_contents(path, &text, NULL, &cause))
        return FAIL(error, ERROR_FAILED, "the file %s",
                    cause->code == G_FILE_ERROR_NOENT ? "does not exist" : "cannot be read");
    return oauth_token_parse(text, oauth_clock(), token, error);
}

/* The command gets a process group, so that all of a pipeline can be killed. It must not inherit
 * the blocked signals of a monitor, nor outlive it. */
static void prepare_child(G_GNUC_UNUSED void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* Collects the child's output until it exits. Returns false if it was given up on before that. */
static bool await_child(GPid child, int output, const atomic_bool *cancelled, GString *text,
                        int *status)
{
    int64_t deadline = kafka_clock() + OAUTH_COMMAND_TIMEOUT;
    struct pollfd pipe = {.fd = output, .events = POLLIN};
    bool exited = false;
    while (!atomic_load(cancelled) && kafka_until(deadline) && text->len <= OAUTH_TEXT_BYTES) {
        exited = exited || waitpid(child, status, WNOHANG) == child;
        if (poll(&pipe, 1, exited ? 0 : KAFKA_LINGER) <= 0) {
            if (exited)
                return true;
            continue;
        }
        char bytes[PIPE_READ_BYTES];
        ssize_t length = read(output, bytes, sizeof bytes);
        if (length > 0)
            g_string_append_len(text, bytes, length);
        else
            pipe.fd = -1;
    }
    kill(-child, SIGKILL);
    waitpid(child, status, 0);
    return false;
}

bool oauth_token_from_command(const char *command, const atomic_bool *cancelled, OauthToken *token,
                              GError **error)
{
    const char *words[] = {"/bin/sh", "-c", command, NULL};
    GPid child = 0;
    int output = -1;
    g_autoptr(GError) cause = NULL;
    /* Its standard error is discarded, because a verbose command would print secrets there. */
    if (!g_spawn_async_with_pipes(NULL, (char **)words, NULL,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL,
                                  prepare_child, NULL, &child, NULL, &output, NULL, &cause))
        return FAIL(error, ERROR_FAILED, "%s", cause->message);
    g_autoptr(GString) text = g_string_new(NULL);
    int status = 0;
    bool exited = await_child(child, output, cancelled, text, &status);
    close(output);
    if (!exited)
        return FAIL(error, ERROR_FAILED, "the command ran for over %d s, or printed over %d KiB",
                    (int)(OAUTH_COMMAND_TIMEOUT / SECOND_MS), OAUTH_TEXT_BYTES >> 10);
    if (!g_spawn_check_wait_status(status, &cause))
        return FAIL(error, ERROR_FAILED, "%s", cause->message);
    return oauth_token_parse(text->str, oauth_clock(), token, error);
}
