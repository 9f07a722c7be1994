/* A watch's own settings for its alerts: its rules, its sensitivity and its destinations
 * (docs/alerts.md). Every function that takes a GError fails with ERROR_USAGE. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

typedef enum {
    RULE_SPIKE = 1 << 0,
    RULE_TONE = 1 << 1,
    RULE_EVERY = 1 << 2,
    RULES_DEFAULT = RULE_SPIKE | RULE_TONE,
} AlertRule;

typedef struct {
    unsigned rules;    /* a set of AlertRule, which is empty for `none` */
    char *sensitivity; /* as sensitivity_parse reads it, or NULL for the monitor's */
    char **notify;     /* the names of webhooks, ending with NULL; or NULL for all of them */
} Alerting;

#define ALERTING_DEFAULT ((Alerting){.rules = RULES_DEFAULT})

void alerting_clear(Alerting *alerting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Alerting, alerting_clear)

/* Replaces the settings in `target` with a copy of those in `source`. */
void alerting_copy(Alerting *target, const Alerting *source);
bool alerting_equal(const Alerting *a, const Alerting *b);

/* Replaces the settings with those that a user gave. `rules` and `notify` end with NULL, and each
 * of their items may hold several names, with spaces or punctuation between. A setting that is NULL
 * or empty takes its default. */
bool alerting_parse(Alerting *alerting, const char *const *rules, const char *sensitivity,
                    const char *const *notify, GError **error);

/* Does the same with the members `alert`, `sensitivity` and `notify` of an object. */
bool alerting_from_json(Alerting *alerting, const json_t *object, GError **error);

/* Sets those three members: an array of rules, text or null, and an array of names or null. */
void alerting_to_json(const Alerting *alerting, json_t *object);

/* Checks the name of a webhook. The message does not repeat it, since it may be a secret URL. */
bool destination_name_check(const char *name, GError **error);

/* Convert between Alerting.notify and an array of strings, or null. Each returns a new value. */
json_t *destinations_to_json(char *const *names);
char **destinations_from_json(const json_t *array);
