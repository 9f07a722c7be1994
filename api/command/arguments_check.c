/* Checks a call's arguments as a whole. An option that would have no effect is refused if the user
 * typed it. It is dropped if it came from a variable or a configuration file, which commands share.
 */
#include "api/command/command.h"
#include "base/error.h"

#define READING_TIMES "input-tz default-time time-format date-order"
#define READING "input field tag key keep encoding " READING_TIMES
#define KAFKA "brokers property property-file"
#define REDIS_DETAILS "redis-prefix redis-retain redis-take-over redis-password redis-password-file"
#define STORING "watch where lexicon memory " REDIS_DETAILS

typedef enum {
    NEEDS,    /* the options have an effect only with the other one */
    EXCLUDES, /* they have none with it */
} Relation;

/* An option is written as NAME, or as NAME=VALUE if only that value counts. */
typedef struct {
    const char *command; /* NULL for every command that has the other option */
    const char *options; /* between spaces */
    Relation relation;
    const char *other; /* or several between bars, of which any counts */
} Dependency;

static const Dependency dependencies[] = {
    {"replay", "to-kafka topic speed " KAFKA " " STORING, EXCLUDES, "dry-run"},
    {"replay", "keep " STORING, EXCLUDES, "to-kafka"},
    {"replay", "topic speed " KAFKA, NEEDS, "to-kafka"},
    {"replay", "limit", NEEDS, "dry-run"},
    {"run", "group property property-file", NEEDS, "topic"},
    {"run", READING, NEEDS, "topic|feed|feeds"},
    {"run", "feed-header poll-every poll-timeout", NEEDS, "feed|feeds"},
    {"collect", "topic " KAFKA, NEEDS, "to-kafka"},
    {"demo", "speed " READING, NEEDS, "file"},
    {"ratio", "limit", NEEDS, "split"},
    {"count", "limit", NEEDS, "split"},
    {NULL, "watch", EXCLUDES, "watches"},
    {"watch add", "new", EXCLUDES, "replace"},
    {"export", "source-uri", NEEDS, "bigquery-schema"},
    {"export", "q fields from to where format=csv format=tsv format=excel", EXCLUDES,
     "bigquery-schema"},
    {"export", "fields format=csv format=excel format=json", EXCLUDES, "ngrams"},
    {"ratio", "format=json format=csv format=tsv format=excel", EXCLUDES, "plot"},
    {NULL, READING_TIMES, EXCLUDES, "input=ngrams"},
    {NULL, "lexicon memory webhook webhook-file " REDIS_DETAILS, EXCLUDES, "server"},
    {NULL, "token token-file", NEEDS, "server"},
    {NULL, REDIS_DETAILS, NEEDS, "redis"},
};

/* Returns the parameter that NAME or NAME=VALUE refers to, or NULL if the command has no use for
 * it. */
static const Parameter *parameter_of(const Arguments *arguments, const char *option)
{
    g_autofree char *name = g_strndup(option, strcspn(option, "=|"));
    const Parameter *parameter = arguments_parameter(arguments, name);
    return parameter && !(parameter->flags & PARAMETER_IGNORED) ? parameter : NULL;
}

static bool is_set(const Arguments *arguments, const char *option)
{
    const Parameter *parameter = parameter_of(arguments, option);
    if (!parameter || !arguments_given(arguments, parameter->name))
        return false;
    const char *equals = strchr(option, '=');
    if (equals)
        return g_ascii_strcasecmp(arguments_text(arguments, parameter->name), equals + 1) == 0;
    return parameter->type != PARAMETER_FLAG || arguments_flag(arguments, parameter->name);
}

static bool is_any_set(const Arguments *arguments, const char *options)
{
    g_auto(GStrv) each = g_strsplit(options, "|", 0);
    for (char **option = each; *option; option++)
        if (is_set(arguments, *option))
            return true;
    return false;
}

/* The option as a user would write it. Free it with g_free. */
static char *spell(const Arguments *arguments, const char *option)
{
    const Parameter *parameter = parameter_of(arguments, option);
    if (parameter->flags & PARAMETER_POSITIONAL)
        return g_strconcat("a ", parameter->placeholder, NULL);
    GString *spelled = g_string_append(g_string_new("--"), option);
    g_string_replace(spelled, "|", " or --", 0);
    return g_strdelimit(g_string_free(spelled, FALSE), "=", ' ');
}

static bool check_dependency(Arguments *arguments, const Dependency *dependency, GError **error)
{
    if (!parameter_of(arguments, dependency->other) ||
        is_any_set(arguments, dependency->other) == (dependency->relation == NEEDS))
        return true;
    g_auto(GStrv) options = g_strsplit(dependency->options, " ", 0);
    for (char **option = options; *option; option++) {
        if (!is_set(arguments, *option))
            continue;
        const char *name = parameter_of(arguments, *option)->name;
        if (!arguments_typed(arguments, name)) {
            arguments_remove(arguments, name);
            continue;
        }
        g_autofree char *first = spell(arguments, *option);
        g_autofree char *second = spell(arguments, dependency->other);
        return FAIL(error, ERROR_USAGE, "%s has no effect %s %s", first,
                    dependency->relation == NEEDS ? "without" : "with", second);
    }
    return true;
}

/* An option such as --token has a twin that names a file, which would win. */
static bool check_twins(const Arguments *arguments, GError **error)
{
    const GPtrArray *parameters = arguments_parameters(arguments);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        if ((parameter->flags & PARAMETER_SECRET) && parameter->yields_to &&
            arguments_typed(arguments, parameter->name) &&
            arguments_typed(arguments, parameter->yields_to))
            return FAIL(error, ERROR_USAGE, "give --%s or --%s, not both", parameter->name,
                        parameter->yields_to);
    }
    return true;
}

/* Any command takes --tz, but one that reads records would seem to apply it to their times. */
static bool check_zone(const Arguments *arguments, GError **error)
{
    if (!arguments_typed(arguments, "tz") || parameter_of(arguments, "tz") ||
        !parameter_of(arguments, "input-tz") || arguments_given(arguments, "input-tz") ||
        g_ascii_strcasecmp(arguments_text(arguments, "tz"), "UTC") == 0)
        return true;
    return FAIL(error, ERROR_USAGE,
                "--tz has no effect on %s; the zone of the records' times is --input-tz",
                arguments_command(arguments)->name);
}

static bool check_required(const Arguments *arguments, bool requested, GError **error)
{
    const GPtrArray *parameters = arguments_parameters(arguments);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        const char *command = arguments_command(arguments)->name;
        if (!(parameter->flags & PARAMETER_REQUIRED) ||
            arguments_given(arguments, parameter->name) ||
            (parameter->unless && is_any_set(arguments, parameter->unless)) ||
            (requested && (parameter->flags & PARAMETER_LOCAL)))
            continue;
        if (requested)
            return FAIL(error, ERROR_USAGE, "%s needs the parameter %s", command, parameter->name);
        if (parameter->flags & PARAMETER_POSITIONAL)
            return FAIL(error, ERROR_USAGE, "%s needs a %s", command, parameter->placeholder);
        return FAIL(error, ERROR_USAGE, "%s needs --%s", command, parameter->name);
    }
    return true;
}

bool arguments_check(Arguments *arguments, bool requested, GError **error)
{
    if (!check_required(arguments, requested, error))
        return false;
    const Command *command = arguments_command(arguments);
    if (command->access == ACCESS_NONE && arguments_typed(arguments, "server"))
        return FAIL(error, ERROR_USAGE, "--server has no effect on %s, which runs here",
                    command->name);
    for (size_t i = 0; i < G_N_ELEMENTS(dependencies); i++) {
        const char *only = dependencies[i].command;
        if ((!only || g_str_equal(only, command->name)) &&
            !check_dependency(arguments, &dependencies[i], error))
            return false;
    }
    return check_twins(arguments, error) && check_zone(arguments, error);
}
