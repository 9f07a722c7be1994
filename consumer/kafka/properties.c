#include "consumer/kafka/properties.h"

#include "base/error.h"
#include "consumer/reference.h"

#include <string.h>

/* Returns where one of Tidings' own properties is kept, or NULL if it is librdkafka's. */
static char **oauth_property(OauthConfig *oauth, const char *name)
{
    if (g_str_equal(name, OAUTH_FILE_PROPERTY))
        return &oauth->file;
    if (g_str_equal(name, OAUTH_COMMAND_PROPERTY))
        return &oauth->command;
    return g_str_equal(name, OAUTH_EXTENSIONS_PROPERTY) ? &oauth->extensions : NULL;
}

/* An assignment that is malformed is not quoted, since any part of it may be the secret. */
static bool assign(rd_kafka_conf_t *conf, OauthConfig *oauth, const char *assignment,
                   GError **error)
{
    g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
    if (g_strv_length(parts) != 2 || strpbrk(g_strstrip(parts[0]), " \t:")) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "expected a Kafka property as name=value");
        return false;
    }
    const char *name = parts[0];
    g_autofree char *value = reference_resolve(g_strchug(parts[1]), error);
    if (!value) {
        g_prefix_error(error, "%s: ", name);
        return false;
    }
    char **own = oauth_property(oauth, name);
    if (own) {
        g_free(*own);
        *own = *value ? g_steal_pointer(&value) : NULL;
        return true;
    }
    char reason[KAFKA_MESSAGE_SIZE];
    rd_kafka_conf_res_t result = rd_kafka_conf_set(conf, name, value, reason, sizeof reason);
    if (result == RD_KAFKA_CONF_OK)
        return true;
    if (result == RD_KAFKA_CONF_INVALID && !g_str_equal(value, parts[1]))
        g_snprintf(reason, sizeof reason, "%s holds no valid value for %s", parts[1], name);
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "%s (librdkafka %s)", reason,
                rd_kafka_version_str());
    return false;
}

static bool apply_file(rd_kafka_conf_t *conf, OauthConfig *oauth, const char *path, GError **error)
{
    g_autofree char *text = reference_read_file(path, error);
    if (!text)
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (size_t i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);
        if (*line && *line != '#' && !assign(conf, oauth, line, error)) {
            g_prefix_error(error, "%s:%zu: ", path, i + 1);
            return false;
        }
    }
    return true;
}

static bool has_value(const rd_kafka_conf_t *conf, const char *name, const char *value)
{
    g_autofree char *actual = kafka_properties_get(conf, name);
    return g_strcmp0(actual, value) == 0;
}

/* librdkafka accepts OAUTHBEARER without any source of tokens, and then waits in silence. */
static bool check_oauth(rd_kafka_conf_t *conf, const OauthConfig *oauth, GError **error)
{
    g_autofree char *protocol = kafka_properties_get(conf, "security.protocol");
    bool needs_token =
        g_str_has_prefix(protocol, "sasl") && has_value(conf, "sasl.mechanisms", "OAUTHBEARER");
    int own_sources = (oauth->file != NULL) + (oauth->command != NULL);
    int sources = own_sources + has_value(conf, "sasl.oauthbearer.method", "oidc") +
                  has_value(conf, "enable.sasl.oauthbearer.unsecure.jwt", "true");
    if (own_sources && !needs_token)
        return FAIL(error, ERROR_USAGE,
                    "a token is used only with sasl.mechanism=OAUTHBEARER and a security.protocol "
                    "of SASL_SSL or SASL_PLAINTEXT");
    if (needs_token && sources != 1)
        return FAIL(error, ERROR_USAGE,
                    "sasl.mechanism=OAUTHBEARER needs one source of tokens: set "
                    "either -X " OAUTH_FILE_PROPERTY "=PATH or -X " OAUTH_COMMAND_PROPERTY
                    "=COMMAND");
    /* librdkafka's own OIDC client takes the extensions under the same name. */
    if (oauth->extensions && !own_sources)
        rd_kafka_conf_set(conf, OAUTH_EXTENSIONS_PROPERTY, oauth->extensions, NULL, 0);
    return true;
}

bool kafka_properties_apply(const KafkaSettings *settings, rd_kafka_conf_t *conf,
                            OauthConfig *oauth, GError **error)
{
    if (settings->property_file && !apply_file(conf, oauth, settings->property_file, error))
        return false;
    for (size_t i = 0; settings->properties && settings->properties[i]; i++) {
        if (!assign(conf, oauth, settings->properties[i], error)) {
            g_prefix_error(error, "-X: ");
            return false;
        }
    }
    if (settings->brokers)
        rd_kafka_conf_set(conf, "bootstrap.servers", settings->brokers, NULL, 0);
    g_autofree char *brokers = kafka_properties_get(conf, "bootstrap.servers");
    if (!brokers)
        return FAIL(error, ERROR_USAGE, "name Kafka with --brokers HOST:PORT");
    return check_oauth(conf, oauth, error);
}

char *kafka_properties_get(const rd_kafka_conf_t *conf, const char *name)
{
    size_t size = 0;
    if (rd_kafka_conf_get(conf, name, NULL, &size) != RD_KAFKA_CONF_OK || size <= 1)
        return NULL;
    char *value = g_malloc(size);
    rd_kafka_conf_get(conf, name, value, &size);
    return value;
}
