/* The thresholds of the `spike` and `tone` rules, which --sensitivity scales (docs/alerts.md). */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    double level;      /* the number from which the thresholds follow */
    double surprise;   /* -log10 of the p of a test must exceed this */
    double factor;     /* hits must be at least this many times the expected count */
    double tone_shift; /* the negative share must be at least this much above the usual one */
    int sources;       /* hits must come from at least this many sources */
} Sensitivity;

#define SENSITIVITY_NORMAL                                                                         \
    ((Sensitivity){.level = 1, .surprise = 3, .factor = 2, .tone_shift = 0.25, .sources = 3})

/* Parses --sensitivity: a number from 0.1 to 10, or `low` (0.5), `normal` (1) or `high` (2). NULL
 * means `normal`. Fails with ERROR_USAGE. */
bool sensitivity_parse(const char *text, Sensitivity *sensitivity, GError **error);
