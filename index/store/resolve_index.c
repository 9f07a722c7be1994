#include "index/store/resolve_index.h"

#include "index/limits.h"

/* The versions under one hash. A list only proposes candidates, so a collision does no harm. */
typedef struct {
    GSList *versions; /* latest first */
    size_t length;
    /* NULL until the list is crowded. Then it has the versions with the lowest lines. They came
     * while the key still told stories apart, so they may have replaced records that merely
     * resembled them, and those records must find them when their file is read again. */
    GPtrArray *earliest;
    uint64_t last_line; /* the highest line in `earliest` */
} VersionList;

struct VersionIndex {
    VersionReader *reader;
    GHashTable *lists; /* of VersionList, by hash */
};

typedef struct {
    VersionIndex *index;
    Version *newcomer;
    CandidateVisitor *visit;
    void *context;
    bool matched;
} Search;

/* What tells a version from the others under a crowded key. Each is 0 if it does not. */
typedef struct {
    uint64_t text;
    uint64_t url;
} Marks;

static void list_free(void *data)
{
    VersionList *list = data;
    g_slist_free(list->versions);
    g_clear_pointer(&list->earliest, g_ptr_array_unref);
    g_free(list);
}

VersionIndex *version_index_new(VersionReader *reader)
{
    VersionIndex *index = g_new(VersionIndex, 1);
    *index = (VersionIndex){reader, g_hash_table_new_full(NULL, NULL, NULL, list_free)};
    return index;
}

void version_index_free(VersionIndex *index)
{
    g_hash_table_unref(index->lists);
    g_free(index);
}

static VersionList *list_at(const VersionIndex *index, uint64_t hash)
{
    return g_hash_table_lookup(index->lists, GSIZE_TO_POINTER(hash));
}

static VersionList *push(VersionIndex *index, uint64_t hash, Version *version)
{
    VersionList *list = list_at(index, hash);
    if (!list) {
        list = g_new0(VersionList, 1);
        g_hash_table_insert(index->lists, GSIZE_TO_POINTER(hash), list);
    }
    list->versions = g_slist_prepend(list->versions, version);
    list->length++;
    return list;
}

/* A record with neither guid nor id is a version of every story with its identity. */
static Marks marks_of(VersionIndex *index, Version *version)
{
    bool has_guid = version->record.flags & RECORD_GUID;
    if (!has_guid && !version->record.alias)
        return (Marks){0};
    const Sketch *sketch = version_sketch(index->reader, version, false);
    return (Marks){sketch->title ?: sketch->body, has_guid ? sketch->url : 0};
}

/* The hash of the list of those versions under `key` that have a mark, or with 0 that have none. */
static uint64_t marked(uint64_t key, uint64_t mark)
{
    return ~key ^ mark;
}

static void push_by_marks(VersionIndex *index, uint64_t key, Version *version)
{
    Marks marks = marks_of(index, version);
    if (marks.url)
        push(index, marked(key, marks.url), version);
    if (marks.text || !marks.url)
        push(index, marked(key, marks.text), version);
}

static void push_by_key(VersionIndex *index, uint64_t key, Version *version)
{
    VersionList *list = push(index, key, version);
    if (!list->earliest)
        return;
    push_by_marks(index, key, version);
    /* An early record that is read again must be found by the one that replaced it before. */
    if (version->record.line < list->last_line &&
        list->earliest->len < 2 * (size_t)LIMIT_STORIES_COMPARED)
        g_ptr_array_add(list->earliest, version);
}

/* Stories are listed under the low word of their identity, and tombstones under the high word. */
void version_index_add(VersionIndex *index, Version *version)
{
    const RecordVersion *record = &version->record;
    if (record->alias)
        push_by_key(index, record->alias, version);
    if (!version_has_identity(version))
        return;
    if (record->content)
        push(index, record->content, version);
    push_by_key(index, version_is_story(version) ? record->identity.low : record->identity.high,
                version);
}

/* Visits up to `limit` versions, and unlinks the dropped ones that it passes. */
static void visit_list(Search *search, VersionList *list, size_t limit)
{
    if (!list)
        return;
    for (GSList **link = &list->versions; *link && limit;) {
        Version *version = (*link)->data;
        if (version->dropped) {
            *link = g_slist_delete_link(*link, *link);
            list->length--;
            continue;
        }
        search->matched |= search->visit(search->context, version);
        link = &(*link)->next;
        limit--;
    }
}

static void visit_latest(Search *search, uint64_t hash)
{
    visit_list(search, list_at(search->index, hash), LIMIT_STORIES_COMPARED);
}

static int compare_lines(const void *a, const void *b)
{
    uint64_t first = (*(Version *const *)a)->record.line;
    uint64_t second = (*(Version *const *)b)->record.line;
    return (first > second) - (first < second);
}

static void mark_if_crowded(VersionIndex *index, uint64_t key, VersionList *list)
{
    if (list->earliest || list->length < LIMIT_STORIES_COMPARED)
        return;
    g_autoptr(GPtrArray) versions = g_ptr_array_new();
    for (GSList *link = list->versions; link; link = link->next) {
        if (!((Version *)link->data)->dropped)
            g_ptr_array_add(versions, link->data);
    }
    if (versions->len < LIMIT_STORIES_COMPARED)
        return;
    for (guint i = versions->len; i-- > 0;)
        push_by_marks(index, key, versions->pdata[i]);
    g_ptr_array_sort(versions, compare_lines);
    g_ptr_array_set_size(versions, LIMIT_STORIES_COMPARED);
    list->last_line = ((Version *)versions->pdata[versions->len - 1])->record.line;
    list->earliest = g_steal_pointer(&versions);
}

static void visit_earliest(Search *search, const GPtrArray *earliest)
{
    for (guint i = 0; i < earliest->len; i++) {
        Version *version = earliest->pdata[i];
        search->matched |= !version->dropped && search->visit(search->context, version);
    }
}

/* Returns the key's list if it is crowded, and else NULL. */
static VersionList *visit_key(Search *search, uint64_t key)
{
    VersionList *list = list_at(search->index, key);
    if (list)
        mark_if_crowded(search->index, key, list);
    if (!list || !list->earliest) {
        visit_list(search, list, SIZE_MAX);
        return NULL;
    }
    Marks marks = marks_of(search->index, search->newcomer);
    if (marks.url)
        visit_latest(search, marked(key, marks.url));
    if (marks.text)
        visit_latest(search, marked(key, marks.text));
    visit_latest(search, marked(key, 0));
    if (search->newcomer->record.line <= list->last_line)
        visit_earliest(search, list->earliest);
    return list;
}

bool version_index_visit(VersionIndex *index, Version *newcomer, CandidateVisitor *visit,
                         void *context)
{
    const RecordVersion *record = &newcomer->record;
    Search search = {index, newcomer, visit, context, false};
    visit_key(&search, record->identity.high);
    visit_latest(&search, record->content);
    VersionList *by_identity = visit_key(&search, record->identity.low);
    VersionList *by_alias = record->alias ? visit_key(&search, record->alias) : NULL;
    if (!by_identity && !by_alias)
        return false;
    if (version_is_story(newcomer))
        return true;
    /* A withdrawal that names no one story under a key takes them all. */
    Marks marks = marks_of(index, newcomer);
    if (!marks.url && !(marks.text && search.matched))
        visit_list(&search, record->alias ? by_alias : by_identity, SIZE_MAX);
    return true;
}
