#include "sink/webhook/destination.h"

#include "base/error.h"
#include "base/secret.h"
#include "sink/webhook/limits.h"
#include "window/alert/alerting.h"
#include "window/alert/limits.h"

#define DEFAULT_NAME "default"

static const struct {
    const char *domain;
    const PayloadFormat *format;
} known_domains[] = {
    {"hooks.slack.com", &slack_payload},    {"hooks.slack-gov.com", &slack_payload},
    {"discord.com", &discord_payload},      {"discordapp.com", &discord_payload},
    {"webhook.office.com", &teams_payload}, {"api.powerplatform.com", &teams_payload},
};

static void destination_free(void *pointer)
{
    Destination *destination = pointer;
    g_free(destination->name);
    g_free(destination->url);
    g_free(destination);
}

const Destination *destinations_find(const GPtrArray *destinations, const char *name)
{
    for (guint i = 0; i < destinations->len; i++) {
        const Destination *destination = destinations->pdata[i];
        if (g_str_equal(destination->name, name))
            return destination;
    }
    return NULL;
}

/* Takes NAME= from the start of `*text`. An equals sign after a colon or slash is the URL's. */
static char *take_name(const char **text, const GPtrArray *destinations)
{
    size_t length = strcspn(*text, "=:/");
    if ((*text)[length] == '=') {
        char *name = g_strchomp(g_strndup(*text, length));
        *text += length + 1;
        *text += strspn(*text, " \t");
        return name;
    }
    char *name = g_strdup(DEFAULT_NAME);
    for (unsigned number = 2; destinations_find(destinations, name); number++) {
        g_free(name);
        name = g_strdup_printf(DEFAULT_NAME "-%u", number);
    }
    return name;
}

/* Takes FORMAT+ from the start of `*text`, or returns NULL. */
static const PayloadFormat *take_format(const char **text)
{
    const PayloadFormat *const formats[] = {&json_payload, &slack_payload, &discord_payload,
                                            &teams_payload};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        size_t length = strlen(formats[i]->name);
        if (g_str_has_prefix(*text, formats[i]->name) && (*text)[length] == '+') {
            *text += length + 1;
            return formats[i];
        }
    }
    return NULL;
}

static const PayloadFormat *format_of(GUri *uri)
{
    g_autofree char *lower = g_ascii_strdown(g_uri_get_host(uri), -1);
    g_autofree char *host = g_strconcat(".", lower, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(known_domains); i++) {
        g_autofree char *suffix = g_strconcat(".", known_domains[i].domain, NULL);
        if (!g_str_has_suffix(host, suffix))
            continue;
        /* Slack's other URLs start workflows, which take keys of the user's choice. */
        bool is_workflow = known_domains[i].format == &slack_payload &&
                           !g_str_has_prefix(g_uri_get_path(uri), "/services/");
        return is_workflow ? &json_payload : known_domains[i].format;
    }
    return &json_payload;
}

/* Discord reports a message that it failed to save only if it is asked to wait. A path that ends
 * with /slack is the same webhook, for senders that lack Discord's own format. */
static char *discord_url(GUri *uri)
{
    g_autoptr(GString) path = g_string_new(g_uri_get_path(uri));
    if (g_str_has_suffix(path->str, "/slack"))
        g_string_truncate(path, path->len - strlen("/slack"));
    const char *given = g_uri_get_query(uri);
    g_autofree char *query = given && strstr(given, "wait=")
                                 ? g_strdup(given)
                                 : g_strjoin("&", "wait=true", given, NULL);
    return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), g_uri_get_userinfo(uri),
                      g_uri_get_host(uri), g_uri_get_port(uri), path->str, query, NULL);
}

static bool is_web(GUri *uri)
{
    const char *scheme = g_uri_get_scheme(uri);
    return g_uri_get_host(uri) && *g_uri_get_host(uri) &&
           (g_str_equal(scheme, "http") || g_str_equal(scheme, "https"));
}

/* What seems to be a name may be part of a mistyped URL, so it is quoted only once both are valid.
 */
static bool add_destination(GPtrArray *destinations, const char *value, GError **error)
{
    g_autofree char *stripped = g_strstrip(g_strdup(value));
    const char *url = stripped;
    g_autofree char *name = take_name(&url, destinations);
    const PayloadFormat *format = take_format(&url);
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    if (!uri || !is_web(uri) || strpbrk(url, " \t\r\n"))
        return FAIL(error, ERROR_USAGE,
                    "expected [NAME=]URL, with a URL that begins with https:// or http://, which "
                    "may follow slack+, discord+, teams+ or json+");
    if (!destination_name_check(name, NULL))
        return FAIL(error, ERROR_USAGE, "a name is 1 to %d letters, digits, '-', '_' and '.'",
                    LIMIT_DESTINATION_NAME_BYTES);
    if (destinations_find(destinations, name))
        return FAIL(error, ERROR_USAGE, "two webhooks are called '%s'", name);
    if (destinations->len == LIMIT_WEBHOOKS)
        return FAIL(error, ERROR_USAGE, "there may be at most %d webhooks", LIMIT_WEBHOOKS);
    format = format ? format : format_of(uri);
    Destination destination = {g_steal_pointer(&name),
                               format == &discord_payload ? discord_url(uri) : g_strdup(url),
                               format};
    g_ptr_array_add(destinations, g_memdup2(&destination, sizeof destination));
    return true;
}

static bool add_file(GPtrArray *destinations, const char *path, GError **error)
{
    g_auto(GStrv) lines = secret_read_lines(path, "--webhook-file", error);
    if (!lines)
        return false;
    guint before = destinations->len;
    for (size_t i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);
        if (*line && *line != '#' && !add_destination(destinations, line, error)) {
            g_prefix_error(error, "--webhook-file: %s:%zu: ", path, i + 1);
            return false;
        }
    }
    return destinations->len > before ||
           FAIL(error, ERROR_USAGE, "--webhook-file: %s holds no URL", path);
}

GPtrArray *destinations_read(const DestinationOptions *options, GError **error)
{
    g_autoptr(GPtrArray) destinations = g_ptr_array_new_with_free_func(destination_free);
    for (size_t i = 0; options->values && options->values[i]; i++) {
        if (!add_destination(destinations, options->values[i], error)) {
            g_prefix_error(error, "--webhook, value %zu: ", i + 1);
            return NULL;
        }
    }
    for (const char *const *path = options->files; path && *path; path++)
        if (!add_file(destinations, *path, error))
            return NULL;
    return g_steal_pointer(&destinations);
}
