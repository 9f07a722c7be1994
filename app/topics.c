#include "app/topics.h"

#include "api/command/command.h"
#include "api/options/input.h"
#include "app/forward.h"
#include "base/error.h"
#include "consumer/record/names.h"

#include <string.h>

#define TOPIC_NAME_PATTERN "^[A-Za-z0-9._-]{1,249}$"

const Parameter topic_parameters[] = {
    {.name = "topic",
     .flags = PARAMETER_REPEATED,
     .letter = 't',
     .placeholder = "TOPIC",
     .help = "Read every partition of this topic"},
    {.name = "topic-option",
     .flags = PARAMETER_REPEATED,
     .placeholder = "TOPIC:NAME=VALUE",
     .help = "Set --field, --tag, --input-tz or one of their kin for one topic only"},
    {0},
};

/* Holds one topic's values, so that they are checked as any others are. */
static const Command input_options_holder = {.name = "run",
                                             .groups = PARAMETER_GROUPS(input_parameters)};

static bool is_input_parameter(const char *name)
{
    for (const Parameter *parameter = input_parameters; parameter->name; parameter++) {
        if (g_str_equal(parameter->name, name))
            return true;
    }
    return false;
}

static bool refuse_option_name(const char *option, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const Parameter *parameter = input_parameters; parameter->name; parameter++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", parameter->name);
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                "--topic-option %s: expected TOPIC:NAME=VALUE, where NAME is one of %s", option,
                names->str);
    return false;
}

/* Checks one --topic-option, and adds it to `own` if it is for `topic`. */
static bool apply_option(const char *option, const char *topic, const char *const *names,
                         Arguments *own, GError **error)
{
    g_auto(GStrv) scoped = g_strsplit(option, ":", 2);
    g_auto(GStrv) setting = g_strsplit(scoped[0] && scoped[1] ? scoped[1] : "", "=", 2);
    if (g_strv_length(setting) != 2 || !is_input_parameter(setting[0]))
        return refuse_option_name(option, error);
    if (!g_strv_contains(names, scoped[0])) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "--topic-option %s: there is no --topic %s",
                    option, scoped[0]);
        return false;
    }
    return !g_str_equal(scoped[0], topic) ||
           arguments_add_typed(own, setting[0], setting[1], error) ||
           blame_option(setting[0], error);
}

/* Whether a --field or --tag in `own` names the role that `assignment` does. */
static bool names_same_role(const Arguments *own, const char *assignment)
{
    static const char *const options[] = {"field", "tag", NULL};
    size_t length = strcspn(assignment, "=");
    g_autofree char *role = g_strndup(assignment, length);
    for (const char *const *option = options; *option && role_named(role) != ROLE_COUNT; option++)
        for (const char *const *value = arguments_list(own, *option); *value; value++)
            if (g_ascii_strncasecmp(*value, assignment, length + 1) == 0)
                return true;
    return false;
}

/* Adds to `merged` the options for all topics that `own` does not override, and then `own`. */
static bool merge_options(const Arguments *shared, const Arguments *own, Arguments *merged,
                          GError **error)
{
    for (const Parameter *parameter = input_parameters; parameter->name; parameter++) {
        for (const char *const *value = arguments_list(shared, parameter->name); *value; value++) {
            bool overridden =
                (parameter->flags & PARAMETER_REPEATED) && names_same_role(own, *value);
            if (!overridden && !arguments_add(merged, parameter->name, *value, error))
                return false;
        }
    }
    return forward_group(own, input_parameters, merged, error);
}

static InputFormat *topic_input_format(const Arguments *arguments, const char *topic,
                                       const char *const *names, GError **error)
{
    g_autoptr(Arguments) own = arguments_new(&input_options_holder);
    for (const char *const *option = arguments_list(arguments, "topic-option"); *option; option++) {
        if (!apply_option(*option, topic, names, own, error))
            return NULL;
    }
    g_autoptr(Arguments) merged = arguments_new(&input_options_holder);
    if (!merge_options(arguments, own, merged, error))
        return NULL;
    InputOptions options = input_options_from(merged);
    InputFormat *input_format = input_format_new(&options, error);
    if (!input_format)
        g_prefix_error(error, "topic %s: ", topic);
    return input_format;
}

/* A topic's name cannot hold a comma, so one --topic may list several between commas. */
static GStrv topic_names(const Arguments *arguments, GError **error)
{
    g_autofree char *joined = g_strjoinv(",", (GStrv)arguments_list(arguments, "topic"));
    g_auto(GStrv) listed = g_strsplit(joined, ",", 0);
    g_auto(GStrv) names = g_new0(char *, g_strv_length(listed) + 1);
    for (size_t i = 0, count = 0; listed[i]; i++) {
        const char *name = g_strstrip(listed[i]);
        if (!g_regex_match_simple(TOPIC_NAME_PATTERN, name, G_REGEX_RAW, 0)) {
            g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                        "--topic '%s': a topic's name has 1 to 249 letters, digits, dots, "
                        "underscores and hyphens",
                        name);
            return NULL;
        }
        if (!g_strv_contains((const char *const *)names, name))
            names[count++] = g_strdup(name);
    }
    return g_steal_pointer(&names);
}

static void topic_clear(void *data)
{
    KafkaTopic *topic = data;
    g_free((char *)topic->name);
    input_format_unref(topic->input_format);
}

GArray *topics_from(const Arguments *arguments, GError **error)
{
    g_auto(GStrv) names = topic_names(arguments, error);
    if (!names)
        return NULL;
    g_autoptr(GArray) topics = g_array_new(false, false, sizeof(KafkaTopic));
    g_array_set_clear_func(topics, topic_clear);
    for (size_t i = 0; names[i]; i++) {
        InputFormat *input_format =
            topic_input_format(arguments, names[i], (const char *const *)names, error);
        if (!input_format)
            return NULL;
        KafkaTopic topic = {g_strdup(names[i]), input_format};
        g_array_append_val(topics, topic);
        if (input_format_corpus(input_format) != topics_corpus(topics)) {
            g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                        "stories and n-grams need a data directory each: read %s and %s in "
                        "separate runs",
                        names[0], names[i]);
            return NULL;
        }
    }
    return g_steal_pointer(&topics);
}

Corpus topics_corpus(const GArray *topics)
{
    return topics->len ? input_format_corpus(g_array_index(topics, KafkaTopic, 0).input_format)
                       : CORPUS_STORIES;
}
