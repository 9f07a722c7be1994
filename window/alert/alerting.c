#include "window/alert/alerting.h"

#include "base/error.h"
#include "window/alert/limits.h"
#include "window/alert/sensitivity.h"

#define NO_RULE "none"

#define LIST_SEPARATORS " ,;|+"

static const struct {
    const char *name;
    AlertRule rule;
} RULES[] = {{"spike", RULE_SPIKE}, {"tone", RULE_TONE}, {"every", RULE_EVERY}};

void alerting_clear(Alerting *alerting)
{
    g_clear_pointer(&alerting->sensitivity, g_free);
    g_clear_pointer(&alerting->notify, g_strfreev);
}

void alerting_copy(Alerting *target, const Alerting *source)
{
    alerting_clear(target);
    *target = (Alerting){source->rules, g_strdup(source->sensitivity), g_strdupv(source->notify)};
}

bool alerting_equal(const Alerting *a, const Alerting *b)
{
    if (a->rules != b->rules || g_strcmp0(a->sensitivity, b->sensitivity) != 0)
        return false;
    if (!a->notify || !b->notify)
        return a->notify == b->notify;
    return g_strv_equal((const char *const *)a->notify, (const char *const *)b->notify);
}

/* Returns the different names in the items, or NULL if there is none. */
static char **split_names(const char *const *items)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; items && *items; items++) {
        g_auto(GStrv) words = g_strsplit_set(*items, LIST_SEPARATORS, -1);
        for (char **word = words; *word; word++)
            if (**word && !g_ptr_array_find_with_equal_func(names, *word, g_str_equal, NULL))
                g_ptr_array_add(names, g_strdup(*word));
    }
    if (names->len == 0)
        return NULL;
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_steal(names, NULL);
}

static unsigned rule_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        if (g_ascii_strcasecmp(name, RULES[i].name) == 0)
            return RULES[i].rule;
    return 0;
}

static bool parse_rules(const char *const *items, unsigned *rules, GError **error)
{
    g_auto(GStrv) names = split_names(items);
    *rules = names ? 0 : RULES_DEFAULT;
    for (char **name = names; name && *name; name++) {
        unsigned rule = rule_named(*name);
        if (!rule && g_ascii_strcasecmp(*name, NO_RULE) != 0)
            return FAIL(error, ERROR_USAGE, "--alert is spike, tone, every or none, not '%s'",
                        *name);
        if (!rule && names[1])
            return FAIL(error, ERROR_USAGE, "--alert none cannot be given with another rule");
        *rules |= rule;
    }
    return true;
}

bool destination_name_check(const char *name, GError **error)
{
    size_t length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_.");
    return (length > 0 && length <= LIMIT_DESTINATION_NAME_BYTES && !name[length]) ||
           FAIL(error, ERROR_USAGE,
                "a webhook's name is up to %d letters, digits, `-`, `_` and `.`, as in "
                "`run --webhook NAME=URL`",
                LIMIT_DESTINATION_NAME_BYTES);
}

bool alerting_parse(Alerting *alerting, const char *const *rules, const char *sensitivity,
                    const char *const *notify, GError **error)
{
    g_auto(Alerting) parsed = {
        .sensitivity = sensitivity && *sensitivity ? g_ascii_strdown(sensitivity, -1) : NULL,
        .notify = split_names(notify),
    };
    if (!parse_rules(rules, &parsed.rules, error) ||
        !sensitivity_parse(parsed.sensitivity, &(Sensitivity){0}, error))
        return false;
    for (char **name = parsed.notify; name && *name; name++) {
        if (!destination_name_check(*name, error)) {
            g_prefix_error(error, "--notify: ");
            return false;
        }
    }
    alerting_copy(alerting, &parsed);
    return true;
}

/* Reads a member that is absent, null, a string or an array of strings. */
static bool read_list(const json_t *object, const char *key, char ***items, GError **error)
{
    json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value))
        return true;
    json_auto_t *array = json_is_array(value) ? json_incref(value) : json_pack("[O]", value);
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!json_is_string(json_array_get(array, i)))
            return FAIL(error, ERROR_USAGE, "`%s` is a string, or an array of strings", key);
    *items = destinations_from_json(array);
    return true;
}

bool alerting_from_json(Alerting *alerting, const json_t *object, GError **error)
{
    g_auto(GStrv) rules = NULL;
    g_auto(GStrv) notify = NULL;
    const json_t *level = json_object_get(object, "sensitivity");
    g_autofree char *sensitivity =
        !level || json_is_null(level) || json_is_string(level)
            ? g_strdup(json_string_value(level))
            : json_dumps(level, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    return read_list(object, "alert", &rules, error) &&
           read_list(object, "notify", &notify, error) &&
           alerting_parse(alerting, (const char *const *)rules, sensitivity,
                          (const char *const *)notify, error);
}

void alerting_to_json(const Alerting *alerting, json_t *object)
{
    json_t *rules = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        if (alerting->rules & RULES[i].rule)
            json_array_append_new(rules, json_string(RULES[i].name));
    if (!alerting->rules)
        json_array_append_new(rules, json_string(NO_RULE));
    json_object_update_new(object, json_pack("{so ss? so}", "alert", rules, "sensitivity",
                                             alerting->sensitivity, "notify",
                                             destinations_to_json(alerting->notify)));
}

json_t *destinations_to_json(char *const *names)
{
    json_t *array = names ? json_array() : json_null();
    for (; names && *names; names++)
        json_array_append_new(array, json_string(*names));
    return array;
}

char **destinations_from_json(const json_t *array)
{
    size_t count = json_array_size(array);
    char **names = count ? g_new0(char *, count + 1) : NULL;
    for (size_t i = 0; i < count; i++)
        names[i] = g_strdup(json_string_value(json_array_get(array, i)) ?: "");
    return names;
}
