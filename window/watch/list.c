#include "window/watch/list.h"

#include "base/error.h"
#include "index/limits.h"
#include "index/query/parse/upgrade.h"
#include "index/store/side_file.h"
#include "window/saved_array.h"
#include "window/watch/limits.h"
#include "window/watch/references.h"
#include "window/watch/retention.h"

#define LIST_FILE "watches"

Watch *watch_new(const char *name, const char *query, const char *where)
{
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){.name = g_strdup(name),
                     .query = g_strdup(query),
                     .where = where && *where ? g_strdup(where) : NULL,
                     .alerting = ALERTING_DEFAULT,
                     .history_from = TIME_NO_START};
    return watch;
}

void watch_free(Watch *watch)
{
    if (!watch)
        return;
    g_free(watch->name);
    g_free(watch->query);
    g_free(watch->where);
    g_free(watch->expanded_query);
    g_free(watch->expanded_where);
    g_free(watch->option);
    alerting_clear(&watch->alerting);
    g_free(watch);
}

bool watch_same_definition(const Watch *a, const Watch *b)
{
    return g_str_equal(a->query, b->query) && g_strcmp0(a->where, b->where) == 0 &&
           g_strcmp0(a->expanded_query, b->expanded_query) == 0 &&
           g_strcmp0(a->expanded_where, b->expanded_where) == 0;
}

void watch_mark_as_option(Watch *watch)
{
    g_autofree char *definition = g_strjoin("\n", watch->query, watch->where, NULL);
    g_free(watch->option);
    watch->option = g_compute_checksum_for_string(G_CHECKSUM_SHA256, definition, -1);
}

GPtrArray *watch_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)watch_free);
}

Watch *watch_from_json(const json_t *object, GError **error)
{
    const char *name = json_string_value(json_object_get(object, "name"));
    const char *query = json_string_value(json_object_get(object, "query"));
    const json_t *where = json_object_get(object, "where");
    if (!name || !query || (where && !json_is_string(where) && !json_is_null(where))) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "expected an object with the strings `name`, `query` and perhaps `where`");
        return NULL;
    }
    g_autoptr(Watch) watch = watch_new(name, query, json_string_value(where));
    return alerting_from_json(&watch->alerting, object, error) ? g_steal_pointer(&watch) : NULL;
}

json_t *watch_to_json(const Watch *watch)
{
    json_t *object =
        json_pack("{ss ss ss?}", "name", watch->name, "query", watch->query, "where", watch->where);
    if (object)
        alerting_to_json(&watch->alerting, object);
    return object;
}

static const char *name_fault(const char *name)
{
    size_t length = strlen(name);
    if (length == 0)
        return "is empty";
    if (length > LIMIT_WATCH_NAME_BYTES)
        return "is longer than " G_STRINGIFY(LIMIT_WATCH_NAME_BYTES) " bytes";
    if (!g_utf8_validate(name, -1, NULL))
        return "is not UTF-8";
    if (name[0] == ' ' || name[length - 1] == ' ')
        return "begins or ends with a space";
    for (const char *at = name; *at; at = g_utf8_next_char(at))
        if (*at == '=' || g_unichar_iscntrl(g_utf8_get_char(at)))
            return "holds `=` or a control character";
    return NULL;
}

bool watch_name_check(const char *name, GError **error)
{
    const char *fault = name_fault(name);
    if (!fault)
        return true;
    g_autofree char *shown =
        g_utf8_make_valid(name, (gssize)MIN(strlen(name), LIMIT_WATCH_NAME_BYTES));
    return FAIL(error, ERROR_USAGE, "the watch name '%s' %s", shown, fault);
}

static bool check_watch(const Watch *watch, Corpus corpus, GError **error)
{
    if (!watch_name_check(watch->name, error))
        return false;
    /* A watch that uses others can be parsed only together with the rest of the list. */
    return watch_may_use_others(watch) || watch_references_parse(NULL, watch, corpus, error);
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return strcmp(a, b);
}

/* Returns an empty tree that maps names to the watches that it owns. */
static GTree *tree_new(void)
{
    return g_tree_new_full(compare_names, NULL, NULL, (GDestroyNotify)watch_free);
}

Watch *watch_copy(const Watch *watch)
{
    Watch *copy = watch_new(watch->name, watch->query, watch->where);
    copy->expanded_query = g_strdup(watch->expanded_query);
    copy->expanded_where = g_strdup(watch->expanded_where);
    alerting_copy(&copy->alerting, &watch->alerting);
    copy->option = g_strdup(watch->option);
    copy->history_hours = watch->history_hours;
    copy->history_from = watch->history_from;
    return copy;
}

static uint32_t equal_share(size_t watches)
{
    return (uint32_t)(LIMIT_RETAINED_ROWS / watches);
}

static void upgrade_text(char **text)
{
    g_autofree char *stored = *text;
    *text = query_upgrade(stored);
}

static GTree *read_tree(const char *directory, GError **error)
{
    json_auto_t *list = saved_array_read(directory, LIST_FILE, error);
    if (!list)
        return NULL;
    g_autoptr(GTree) tree = tree_new();
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        Watch *watch = watch_from_json(entry, NULL);
        if (!watch) {
            g_set_error(error, TIDINGS_ERROR, ERROR_DAMAGED,
                        "%s/" SIDE_FOLDER "/" LIST_FILE ": entry %zu is not a watch", directory,
                        i + 1);
            return NULL;
        }
        /* A list of format 1 has no `hours`. All of its watches have an equal share, and their
         * queries are in that format's language. */
        if (!json_object_get(entry, "hours")) {
            upgrade_text(&watch->query);
            upgrade_text(&watch->where);
        }
        json_int_t hours = json_integer_value(json_object_get(entry, "hours"));
        const json_t *from = json_object_get(entry, "from");
        watch->history_hours = hours > 0 ? (uint32_t)hours : equal_share(json_array_size(list));
        watch->history_from = from ? json_integer_value(from) : TIME_NO_START;
        watch->option = g_strdup(json_string_value(json_object_get(entry, "option")));
        g_tree_replace(tree, watch->name, watch);
    }
    return g_steal_pointer(&tree);
}

static bool write_tree(const char *directory, GTree *tree, GError **error)
{
    json_auto_t *list = json_array();
    for (GTreeNode *node = g_tree_node_first(tree); node; node = g_tree_node_next(node)) {
        const Watch *watch = g_tree_node_value(node);
        json_t *entry = watch_to_json(watch);
        if (json_array_append_new(list, entry) != 0)
            return FAIL(error, ERROR_USAGE, "watch '%s' is not UTF-8", watch->name);
        json_object_set_new(entry, "hours", json_integer(watch->history_hours));
        if (watch->history_from != TIME_NO_START)
            json_object_set_new(entry, "from", json_integer(watch->history_from));
        if (watch->option)
            json_object_set_new(entry, "option", json_string(watch->option));
    }
    return saved_array_write(directory, LIST_FILE, list, error);
}

typedef bool (*Edit)(GTree *tree, const void *argument, GError **error);

static bool edit_list(const char *directory, Edit edit, const void *argument, GError **error)
{
    g_autoptr(SideLock) lock = side_lock_take(directory, error);
    g_autoptr(GTree) tree = lock ? read_tree(directory, error) : NULL;
    return tree && edit(tree, argument, error) && write_tree(directory, tree, error);
}

static GPtrArray *copy_watches(GTree *tree)
{
    GPtrArray *watches = watch_array_new();
    for (GTreeNode *node = g_tree_node_first(tree); node; node = g_tree_node_next(node))
        g_ptr_array_add(watches, watch_copy(g_tree_node_value(node)));
    return watches;
}

static GPtrArray *copy_expanded(GTree *tree)
{
    GPtrArray *watches = copy_watches(tree);
    watch_references_expand(watches);
    return watches;
}

GPtrArray *watch_list_read(const char *directory, GError **error)
{
    g_autoptr(GTree) tree = read_tree(directory, error);
    return tree ? copy_expanded(tree) : NULL;
}

static bool check_listed(GTree *tree, const char *const *names, GError **error)
{
    for (; *names; names++)
        if (!g_tree_lookup(tree, *names))
            return FAIL(error, ERROR_NOT_FOUND, "there is no watch named '%s'", *names);
    return true;
}

GPtrArray *watch_list_read_named(const char *directory, const char *const *names, GError **error)
{
    g_autoptr(GTree) tree = read_tree(directory, error);
    if (!tree || !check_listed(tree, names, error))
        return NULL;
    g_autoptr(GPtrArray) all = copy_expanded(tree);
    if (!names[0])
        return g_steal_pointer(&all);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < all->len; i++)
        g_hash_table_insert(by_name, ((Watch *)all->pdata[i])->name, all->pdata[i]);
    GPtrArray *named = watch_array_new();
    for (; *names; names++)
        g_ptr_array_add(named, watch_copy(g_hash_table_lookup(by_name, *names)));
    return named;
}

static bool check_count(size_t count, GError **error)
{
    if (count > LIMIT_WATCHES)
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "that makes %zu watches, and the limit is %d", count, LIMIT_WATCHES);
    return count <= LIMIT_WATCHES;
}

typedef struct {
    const GPtrArray *watches;
    Corpus corpus;
} Addition;

/* Returns the entry that results from adding `watch` over `replaced`, which may be NULL. */
static Watch *make_entry(const Watch *watch, const Watch *replaced)
{
    bool is_repeated = replaced && watch->option && g_strcmp0(watch->option, replaced->option) == 0;
    if (is_repeated && !watch_same_definition(watch, replaced))
        g_message("watch '%s' stays as it was edited, since its --watch has not changed",
                  watch->name);
    Watch *entry = watch_copy(is_repeated ? replaced : watch);
    if (replaced && watch->keeps_alerting)
        alerting_copy(&entry->alerting, &replaced->alerting);
    if (replaced && !entry->option)
        entry->option = g_strdup(replaced->option);
    entry->history_hours = replaced ? replaced->history_hours : 0;
    entry->history_from = TIME_NO_START;
    return entry;
}

static bool put_watches(GTree *tree, const void *argument, GError **error)
{
    const Addition *addition = argument;
    const GPtrArray *watches = addition->watches;
    g_autoptr(GPtrArray) before = copy_expanded(tree);
    for (size_t i = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        Watch *entry = make_entry(watch, g_tree_lookup(tree, watch->name));
        g_tree_replace(tree, entry->name, entry);
    }
    size_t count = (size_t)g_tree_nnodes(tree);
    for (size_t i = 0; i < watches->len; i++) {
        Watch *listed = g_tree_lookup(tree, ((const Watch *)watches->pdata[i])->name);
        listed->history_hours = MAX(listed->history_hours, equal_share(count));
    }
    g_autoptr(GPtrArray) after = copy_watches(tree);
    return check_count(count, error) &&
           watch_references_check(before, after, addition->corpus, error);
}

bool watch_list_add(const char *directory, Corpus corpus, const GPtrArray *watches, GError **error)
{
    if (!check_count(watches->len, error))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < watches->len; i++) {
        Watch *watch = watches->pdata[i];
        if (!check_watch(watch, corpus, error))
            return false;
        const Watch *earlier = g_hash_table_lookup(seen, watch->name);
        if (earlier && !watch_same_definition(earlier, watch))
            return FAIL(error, ERROR_USAGE, "watch '%s' is given twice, with different queries",
                        watch->name);
        if (earlier && !alerting_equal(&earlier->alerting, &watch->alerting))
            return FAIL(error, ERROR_USAGE, "watch '%s' is given twice, with different alerts",
                        watch->name);
        g_hash_table_insert(seen, watch->name, watch);
    }
    return watches->len == 0 ||
           edit_list(directory, put_watches, &(Addition){watches, corpus}, error);
}

typedef struct {
    const Watch *watch;
    WatchPlace place;
    Corpus corpus;
} Replacement;

/* The entry keeps its share of the rows in Redis under its new name. */
static bool rename_entry(GTree *tree, const char *old_name, const char *new_name, GError **error)
{
    g_autoptr(GPtrArray) listed = copy_expanded(tree);
    g_autofree char *users = watch_references_users(listed, (const char *[]){old_name, NULL});
    if (users)
        return FAIL(error, ERROR_CONFLICT,
                    "'%s' cannot be renamed, because other watches use it: %s", old_name, users);
    Watch *watch = g_tree_lookup(tree, old_name);
    g_tree_steal(tree, old_name);
    g_free(watch->name);
    watch->name = g_strdup(new_name);
    g_clear_pointer(&watch->option, g_free);
    g_tree_insert(tree, watch->name, watch);
    return true;
}

static bool check_place(GTree *tree, WatchPlace place, GError **error)
{
    if (!check_listed(tree, (const char *[]){place.replaced, NULL}, error))
        return false;
    if (!place.replaced || !place.expected)
        return true;
    const Watch *listed = g_tree_lookup(tree, place.replaced);
    return (watch_same_definition(listed, place.expected) &&
            alerting_equal(&listed->alerting, &place.expected->alerting)) ||
           FAIL(error, ERROR_CONFLICT, "watch '%s' has been changed meanwhile", place.replaced);
}

static bool replace_watch(GTree *tree, const void *argument, GError **error)
{
    const Replacement *replacement = argument;
    const char *name = replacement->watch->name;
    const char *replaced = replacement->place.replaced;
    if (!check_place(tree, replacement->place, error))
        return false;
    if (g_strcmp0(name, replaced) != 0) {
        if (g_tree_lookup(tree, name))
            return FAIL(error, ERROR_CONFLICT, "there is already a watch named '%s'", name);
        if (replaced && !rename_entry(tree, replaced, name, error))
            return false;
    }
    g_autoptr(GPtrArray) watches = watch_array_new();
    g_ptr_array_add(watches, watch_copy(replacement->watch));
    return put_watches(tree, &(Addition){watches, replacement->corpus}, error);
}

bool watch_list_put(const char *directory, Corpus corpus, const Watch *watch, WatchPlace place,
                    GError **error)
{
    return check_watch(watch, corpus, error) &&
           edit_list(directory, replace_watch, &(Replacement){watch, place, corpus}, error);
}

typedef struct {
    const char *const *names;
    const Buffer *hours;
} Removal;

static void raise_shares(GTree *tree, const Buffer *hours)
{
    for (GTreeNode *node = g_tree_node_first(tree); node; node = g_tree_node_next(node)) {
        Watch *watch = g_tree_node_value(node);
        uint32_t share = equal_share((size_t)g_tree_nnodes(tree));
        if (share <= watch->history_hours)
            continue;
        watch->history_from = hour_start(retention_default_first_hour(hours, watch));
        watch->history_hours = share;
    }
}

static bool drop_watches(GTree *tree, const void *argument, GError **error)
{
    const Removal *removal = argument;
    const char *const *names = removal->names;
    if (!check_listed(tree, names, error))
        return false;
    g_autoptr(GPtrArray) listed = copy_expanded(tree);
    g_autofree char *users = watch_references_users(listed, names);
    if (users)
        return FAIL(error, ERROR_USAGE,
                    "nothing was removed, because other watches use %s: %s; change those first, or "
                    "remove them in the same command",
                    names[1] ? "some of these" : "this one", users);
    for (size_t i = 0; names[i]; i++)
        g_tree_remove(tree, names[i]);
    if (removal->hours)
        raise_shares(tree, removal->hours);
    return true;
}

bool watch_list_remove(const char *directory, const char *const *names, const Buffer *hours,
                       GError **error)
{
    return edit_list(directory, drop_watches, &(Removal){names, hours}, error);
}

uint64_t watch_list_stamp(const char *directory)
{
    return side_file_stamp(directory, LIST_FILE);
}
