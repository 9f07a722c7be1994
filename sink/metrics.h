/* Writes measurements in Prometheus's text format. Nothing is stored: each part of the monitor is
 * asked for its figures when they are scraped. */
#pragma once

#include <glib.h>

typedef enum {
    METRIC_COUNTER,
    METRIC_GAUGE,
} MetricType;

typedef struct Metrics Metrics;

Metrics *metrics_new(void);

/* Frees `metrics` and returns its text. */
char *metrics_finish(Metrics *metrics);

/* Begins the family tidings_NAME. */
void metrics_family(Metrics *metrics, const char *name, MetricType type, const char *help);

/* Adds a sample to the family begun last. Label names and values follow in pairs, then NULL. */
void metrics_sample(Metrics *metrics, double value, ...) G_GNUC_NULL_TERMINATED;

/* Writes a family that has one sample and no labels. */
void metrics_single(Metrics *metrics, const char *name, MetricType type, const char *help,
                    double value);
