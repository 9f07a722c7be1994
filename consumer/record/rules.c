#include "consumer/record/rules.h"

#include "base/error.h"
#include "consumer/limits.h"
#include "index/record.h"
#include "index/time/calendar.h"

#include <xxhash.h>

G_GNUC_PRINTF(2, 3) static bool refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(TIDINGS_ERROR, ERROR_USAGE, format, arguments));
    va_end(arguments);
    return false;
}

/* Finds `value` among `choices`, which are separated by `|`. If `value` is NULL, `index` is left
 * unchanged. */
static bool choose(const char *option, const char *value, const char *choices, int *index,
                   GError **error)
{
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);
    for (int i = 0; value && words[i]; i++) {
        if (g_ascii_strcasecmp(value, words[i]) == 0) {
            *index = i;
            return true;
        }
    }
    return !value || refuse(error, "%s takes %s, not \"%s\"", option, choices, value);
}

/* Splits NAME=PATH. Returns the name in lower case, to be freed with g_free, or NULL if `text` has
 * another form. */
static char *split_assignment(const char *text, const char **path)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1] || !g_utf8_validate(text, -1, NULL))
        return NULL;
    *path = equals + 1;
    return g_utf8_strdown(text, equals - text);
}

/* Only the body may be taken from several fields. */
static bool name_role(Rules *rules, Role role, const char *path, GError **error)
{
    char *earlier = rules->paths[role];
    if (earlier && strcmp(earlier, path) == 0)
        return true;
    if (earlier && role != ROLE_BODY)
        return refuse(error, "--field names the %s twice, as %s and as %s; give one",
                      role_name(role), earlier, path);
    if (earlier)
        g_ptr_array_add(rules->more_bodies, earlier);
    rules->paths[role] = g_strdup(path);
    rules->named_roles |= ROLE_BIT(role);
    return true;
}

static bool add_field(Rules *rules, const char *text, GError **error)
{
    const char *path = NULL;
    g_autofree char *name = split_assignment(text, &path);
    if (!name)
        return refuse(error, "--field takes ROLE=FIELD, such as body=article.text, not \"%s\"",
                      text);
    Role role = role_named(name);
    if (role != ROLE_COUNT)
        return name_role(rules, role, path, error);
    g_autoptr(GString) known = g_string_new(role_name(0));
    for (role = 1; role < ROLE_NAMED_COUNT; role++)
        g_string_append_printf(known, ", %s", role_name(role));
    return refuse(error, "--field: \"%s\" is not a role; the roles are %s. --tag adds other fields",
                  name, known->str);
}

/* Whether `name:` in a query would refer to a tag of this name. */
static bool is_tag_name(const char *name)
{
    static const char *const reserved[] = {"title", "body", "tone", "stem", "word", NULL};
    for (const char *at = name; *at; at = g_utf8_next_char(at))
        if (!g_unichar_isalnum(g_utf8_get_char(at)) && *at != '_')
            return false;
    return !g_strv_contains(reserved, name);
}

static bool add_tag(Rules *rules, const char *text, GError **error)
{
    const char *path = NULL;
    g_autofree char *name = split_assignment(text, &path);
    if (!name)
        return refuse(error, "--tag takes NAME=FIELD, such as author=byline.name, not \"%s\"",
                      text);
    if (!is_tag_name(name))
        return refuse(error,
                      "--tag: \"%s\" cannot name a tag; use letters, digits and _, and none of "
                      "title, body, tone, stem and word",
                      name);
    Role role = role_named(name);
    if (role == ROLE_SOURCE || role == ROLE_INDUSTRY || role == ROLE_HOST || role == ROLE_LANG)
        return name_role(rules, role, path, error);
    TagRule tag = {g_steal_pointer(&name), g_strdup(path)};
    g_array_append_val(rules->tags, tag);
    return true;
}

static KeyPart key_part(const Rules *rules, const char *name)
{
    Role role = role_named(name);
    if (role == ROLE_ID && !rules->paths[ROLE_ID])
        return (KeyPart){ROLE_ID, g_strdup(name)};
    for (guint i = 0; i < rules->tags->len; i++) {
        const TagRule *tag = &g_array_index(rules->tags, TagRule, i);
        if (g_ascii_strcasecmp(tag->name, name) == 0)
            return (KeyPart){ROLE_COUNT, g_strdup(tag->path)};
    }
    return (KeyPart){role, role == ROLE_COUNT ? g_strdup(name) : NULL};
}

static bool set_key(Rules *rules, const char *text, GError **error)
{
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    for (char **name = names; *name; name++) {
        if (!*g_strstrip(*name))
            return refuse(error, "--key takes roles or fields joined by commas, not \"%s\"", text);
        KeyPart part = key_part(rules, *name);
        g_array_append_val(rules->key, part);
    }
    return true;
}

static bool set_default_time(Rules *rules, const char *text, GError **error)
{
    rules->has_default_time = true;
    rules->default_is_now = g_ascii_strcasecmp(text, "now") == 0;
    if (rules->default_is_now)
        return true;
    TimeStatus status = time_parse(slice_of(text), &rules->time, &rules->default_time);
    if (status == TIME_PARSED)
        return true;
    g_autofree char *reason = time_parse_explain(slice_of(text), status);
    return refuse(error, "--default-time takes a time or \"now\": %s", reason);
}

static bool set_times(Rules *rules, const InputOptions *options, GError **error)
{
    int order = -1;
    if (!choose("--date-order", options->date_order, "dmy|mdy|ymd", &order, error))
        return false;
    rules->time.order = order < 0 ? DATE_ORDER_UNKNOWN : (DateOrder)(DATE_ORDER_DMY + order);
    const char *format = options->time_format;
    if (format && !strchr(format, '%') && strcmp(format, TIME_FORMAT_SERIAL) != 0 &&
        strcmp(format, TIME_FORMAT_DAYS) != 0)
        return refuse(error,
                      "--time-format takes a strptime pattern, such as \"%%d/%%m/%%Y %%H:%%M\", "
                      "\"" TIME_FORMAT_SERIAL "\" or \"" TIME_FORMAT_DAYS "\", not \"%s\"",
                      format);
    rules->time.format = g_strdup(format);
    if (options->input_tz && !(rules->time.zone = calendar_zone(options->input_tz, error))) {
        g_prefix_error(error, "--input-tz: ");
        return false;
    }
    return !options->default_time || set_default_time(rules, options->default_time, error);
}

static bool set_encoding(Rules *rules, const char *name, GError **error)
{
    if (g_ascii_strcasecmp(name, "utf-8") == 0 || g_ascii_strcasecmp(name, "utf8") == 0)
        return true;
    GIConv converter = g_iconv_open("UTF-8", name);
    if (converter == (GIConv)-1)
        return refuse(error, "--encoding: \"%s\" is not known; `iconv -l` lists the names", name);
    g_iconv_close(converter);
    rules->encoding = g_strdup(name);
    return true;
}

static uint64_t hash_option(uint64_t hash, const char *value)
{
    return XXH3_64bits_withSeed(value ? value : "", value ? strlen(value) : 0, hash);
}

static uint64_t fingerprint(const InputOptions *options)
{
    const char *values[] = {options->input,      options->key,          options->keep,
                            options->input_tz,   options->default_time, options->time_format,
                            options->date_order, options->encoding};
    uint64_t hash = 0;
    for (const char *const *field = options->fields; field && *field; field++)
        hash = hash_option(hash, *field);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        hash = hash_option(hash, values[i]);
    for (const char *const *tag = options->tags; tag && *tag; tag++)
        hash = hash_option(hash, *tag);
    return hash;
}

bool rules_init(Rules *rules, const InputOptions *options, GError **error)
{
    *rules = (Rules){
        .more_bodies = g_ptr_array_new_with_free_func(g_free),
        .tags = g_array_new(FALSE, FALSE, sizeof(TagRule)),
        .key = g_array_new(FALSE, FALSE, sizeof(KeyPart)),
        .fingerprint = fingerprint(options),
    };
    int ngrams = 0;
    int keep_first = 0;
    if (!choose("--input", options->input, "stories|ngrams", &ngrams, error) ||
        !choose("--keep", options->keep, "last|first", &keep_first, error))
        return false;
    rules->corpus = ngrams ? CORPUS_NGRAMS : CORPUS_STORIES;
    rules->flags = keep_first ? RECORD_KEEP_FIRST : 0;
    for (const char *const *field = options->fields; field && *field; field++)
        if (!add_field(rules, *field, error))
            return false;
    for (const char *const *tag = options->tags; tag && *tag; tag++)
        if (!add_tag(rules, *tag, error))
            return false;
    if (options->key && !set_key(rules, options->key, error))
        return false;
    if (ngrams && (rules->named_roles || rules->tags->len || rules->key->len))
        return refuse(error,
                      "--input ngrams has fixed columns, and takes no --field, --tag or --key");
    return set_times(rules, options, error) &&
           (!options->encoding || set_encoding(rules, options->encoding, error));
}

void rules_clear(Rules *rules)
{
    for (Role role = 0; role < ROLE_NAMED_COUNT; role++)
        g_free(rules->paths[role]);
    for (guint i = 0; i < rules->tags->len; i++) {
        g_free(g_array_index(rules->tags, TagRule, i).name);
        g_free(g_array_index(rules->tags, TagRule, i).path);
    }
    for (guint i = 0; i < rules->key->len; i++)
        g_free(g_array_index(rules->key, KeyPart, i).path);
    g_ptr_array_unref(rules->more_bodies);
    g_array_unref(rules->tags);
    g_array_unref(rules->key);
    g_clear_pointer(&rules->time.zone, g_time_zone_unref);
    g_free((char *)rules->time.format);
    g_free(rules->encoding);
}

unsigned rules_roles_of(const Rules *rules, Slice name)
{
    unsigned roles = name_meaning(name).roles & ~rules->named_roles;
    for (Role role = 0; role < ROLE_NAMED_COUNT; role++) {
        const char *path = rules->paths[role];
        if (path && strlen(path) == name.length &&
            g_ascii_strncasecmp(path, name.data, name.length) == 0)
            roles |= ROLE_BIT(role);
    }
    return roles;
}
