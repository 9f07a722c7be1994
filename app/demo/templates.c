#include "app/demo/templates.h"

#include <stdbool.h>
#include <string.h>

#define COMMON_GROUP "common"

extern const char demo_templates[];

typedef struct {
    GStrv alternatives;
    int count;
} Entry;

struct Templates {
    GHashTable *groups; /* by name; each is a table of Entry by key */
};

static void entry_free(void *data)
{
    g_strfreev(((Entry *)data)->alternatives);
    g_free(data);
}

static GHashTable *read_group(GKeyFile *file, const char *name)
{
    GHashTable *group = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
    g_auto(GStrv) keys = g_key_file_get_keys(file, name, NULL, NULL);
    for (size_t i = 0; keys[i]; i++) {
        g_autofree char *value = g_key_file_get_value(file, name, keys[i], NULL);
        Entry *entry = g_new(Entry, 1);
        entry->alternatives = g_strsplit(value, "|", 0);
        for (entry->count = 0; entry->alternatives[entry->count]; entry->count++)
            g_strstrip(entry->alternatives[entry->count]);
        g_hash_table_insert(group, g_strdup(keys[i]), entry);
    }
    return group;
}

Templates *templates_new(void)
{
    /* A key file has no continuation lines of its own. */
    g_autoptr(GString) text = g_string_new(demo_templates);
    g_string_replace(text, "\n  |", " |", 0);
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) error = NULL;
    if (!g_key_file_load_from_data(file, text->str, text->len, G_KEY_FILE_NONE, &error))
        g_error("templates.ini: %s", error->message);

    Templates *templates = g_new(Templates, 1);
    templates->groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    g_auto(GStrv) names = g_key_file_get_groups(file, NULL);
    for (size_t i = 0; names[i]; i++)
        g_hash_table_insert(templates->groups, g_strdup(names[i]), read_group(file, names[i]));
    return templates;
}

void templates_free(Templates *templates)
{
    g_hash_table_unref(templates->groups);
    g_free(templates);
}

static const Entry *find(const Templates *templates, const char *subject, const char *key)
{
    GHashTable *own = subject ? g_hash_table_lookup(templates->groups, subject) : NULL;
    const Entry *entry = own ? g_hash_table_lookup(own, key) : NULL;
    return entry ? entry
                 : g_hash_table_lookup(g_hash_table_lookup(templates->groups, COMMON_GROUP), key);
}

const char *const *templates_list(const Templates *templates, const char *subject, const char *key)
{
    const Entry *entry = find(templates, subject, key);
    return entry ? (const char *const *)entry->alternatives : NULL;
}

static void expand(const Templates *templates, const char *subject, const char *key, GRand *random,
                   GString *out)
{
    const Entry *entry = find(templates, subject, key);
    if (!entry)
        g_error("templates.ini has no %s for %s", key, subject);
    const char *rest = entry->alternatives[g_rand_int_range(random, 0, entry->count)];
    for (const char *slot; (slot = strchr(rest, '{'));) {
        g_string_append_len(out, rest, slot - rest);
        rest = strchr(slot, '}') + 1;
        g_autofree char *inner = g_strndup(slot + 1, (size_t)(rest - slot) - strlen("{}"));
        expand(templates, subject, inner, random, out);
    }
    g_string_append(out, rest);
}

char *templates_render(const Templates *templates, const char *subject, const char *key,
                       GRand *random)
{
    GString *out = g_string_new(NULL);
    expand(templates, subject, key, random, out);
    out->str[0] = g_ascii_toupper(out->str[0]);
    return g_string_free(out, false);
}
