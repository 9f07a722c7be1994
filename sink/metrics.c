#include "sink/metrics.h"

#include <math.h>
#include <stdbool.h>

struct Metrics {
    GString *text;
    char *family;
};

Metrics *metrics_new(void)
{
    Metrics *metrics = g_new0(Metrics, 1);
    metrics->text = g_string_new(NULL);
    return metrics;
}

char *metrics_finish(Metrics *metrics)
{
    char *text = g_string_free(metrics->text, FALSE);
    g_free(metrics->family);
    g_free(metrics);
    return text;
}

void metrics_family(Metrics *metrics, const char *name, MetricType type, const char *help)
{
    g_free(metrics->family);
    metrics->family = g_strconcat("tidings_", name, NULL);
    g_string_append_printf(metrics->text, "# HELP %s %s\n# TYPE %s %s\n", metrics->family, help,
                           metrics->family, type == METRIC_COUNTER ? "counter" : "gauge");
}

static void append_label(GString *text, const char *name, const char *value)
{
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    g_autoptr(GString) escaped = g_string_new(valid);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    g_string_replace(escaped, "\n", "\\n", 0);
    g_string_append_printf(text, "%s=\"%s\"", name, escaped->str);
}

void metrics_sample(Metrics *metrics, double value, ...)
{
    g_string_append(metrics->text, metrics->family);
    va_list labels;
    va_start(labels, value);
    bool labelled = false;
    for (const char *name; (name = va_arg(labels, const char *)); labelled = true) {
        g_string_append_c(metrics->text, labelled ? ',' : '{');
        append_label(metrics->text, name, va_arg(labels, const char *));
    }
    va_end(labels);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(metrics->text, "%s %s\n", labelled ? "}" : "",
                           isnan(value) ? "NaN"
                                        : g_ascii_formatd(number, sizeof number, "%.15g", value));
}

void metrics_single(Metrics *metrics, const char *name, MetricType type, const char *help,
                    double value)
{
    metrics_family(metrics, name, type, help);
    metrics_sample(metrics, value, NULL);
}
