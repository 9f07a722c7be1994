#include "consumer/kafka/properties.h"

#include "base/error.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* What follows `opening` in a value of the form `${kind:inside}`, or NULL. */
static char *reference_inside(const char *value, const char *opening)
{
    if (!g_str_has_prefix(value, opening) || !g_str_has_suffix(value, "}"))
        return NULL;
    return g_strndup(value + strlen(opening), strlen(value) - strlen(opening) - 1);
}

static char *read_text(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &text, NULL, &cause)) {
        g_set_error_literal(error, TIDINGS_ERROR, ERROR_USAGE, cause->message);
        return NULL;
    }
    return g_strdup(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}

static char *resolve(const char *value, GError **error)
{
    g_autofree char *variable = reference_inside(value, "${env:");
    if (variable) {
        if (!g_getenv(variable))
            g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "the variable %s is not set", variable);
        return g_strdup(g_getenv(variable));
    }
    g_autofree char *path = reference_inside(value, "${file:");
    if (!path)
        return g_strdup(value);
    char *text = read_text(path, error);
    return text ? g_strchomp(text) : NULL;
}

/* An assignment that is malformed is not quoted, since any part of it may be the secret. */
static bool assign(rd_kafka_conf_t *conf, const char *assignment, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
    if (g_strv_length(parts) != 2 || strpbrk(g_strstrip(parts[0]), " \t:")) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "expected a Kafka property as name=value");
        return false;
    }
    const char *name = parts[0];
    g_autofree char *value = resolve(g_strchug(parts[1]), error);
    if (!value) {
        g_prefix_error(error, "%s: ", name);
        return false;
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

static bool apply_file(rd_kafka_conf_t *conf, const char *path, GError **error)
{
    g_autofree char *text = read_text(path, error);
    if (!text)
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (size_t i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);
        if (*line && *line != '#' && !assign(conf, line, error)) {
            g_prefix_error(error, "%s:%zu: ", path, i + 1);
            return false;
        }
    }
    return true;
}

bool kafka_properties_apply(const KafkaSettings *settings, rd_kafka_conf_t *conf, GError **error)
{
    if (settings->property_file && !apply_file(conf, settings->property_file, error))
        return false;
    for (size_t i = 0; settings->properties && settings->properties[i]; i++) {
        if (!assign(conf, settings->properties[i], error)) {
            g_prefix_error(error, "-X: ");
            return false;
        }
    }
    if (settings->brokers)
        rd_kafka_conf_set(conf, "bootstrap.servers", settings->brokers, NULL, 0);
    g_autofree char *brokers = kafka_properties_get(conf, "bootstrap.servers");
    if (!brokers)
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "name Kafka with --brokers HOST:PORT");
    return brokers != NULL;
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
