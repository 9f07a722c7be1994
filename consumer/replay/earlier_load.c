#include "consumer/replay/earlier_load.h"

#include "base/bitmap.h"
#include "index/query/removal.h"
#include "index/segment/story.h"

#include <inttypes.h>

enum {
    MOST_SOURCES = 40 /* a command that names more would be too long to read */
};

struct EarlierLoad {
    Snapshot *snapshot;
    /* The snapshot's parts, with the load's stories hidden too. A part that has any of those owns
     * its bitmap. */
    SnapshotPart *others;
    uint64_t stories;
    TimeRange range;
    GPtrArray *sources; /* their names, and "" for none; at most one more than MOST_SOURCES */
};

EarlierLoad *earlier_load_new(Snapshot *snapshot)
{
    EarlierLoad *load = g_new(EarlierLoad, 1);
    *load = (EarlierLoad){
        .snapshot = snapshot_ref(snapshot),
        .others = g_memdup2(snapshot->parts, snapshot->part_count * sizeof(SnapshotPart)),
        .range = {TIME_NO_END, TIME_NO_START},
        .sources = g_ptr_array_new_with_free_func(g_free),
    };
    return load;
}

void earlier_load_free(EarlierLoad *load)
{
    for (size_t i = 0; i < load->snapshot->part_count; i++) {
        if (load->others[i].hidden != load->snapshot->parts[i].hidden)
            g_free((void *)load->others[i].hidden);
    }
    g_free(load->others);
    g_ptr_array_unref(load->sources);
    snapshot_unref(load->snapshot);
    g_free(load);
}

void earlier_load_add(EarlierLoad *load, const StoredCopy *copy)
{
    SnapshotPart *part = &load->others[copy->part - load->snapshot->parts];
    size_t bytes = bitmap_words(segment_info(part->segment)->stories) * sizeof(uint64_t);
    if (part->hidden == copy->part->hidden)
        part->hidden = part->hidden ? g_memdup2(part->hidden, bytes) : g_malloc0(bytes);
    if (bitmap_get(part->hidden, copy->story))
        return;
    bitmap_set((uint64_t *)part->hidden, copy->story);
    part->live--;
    load->stories++;
    int64_t second = calendar_floor(segment_time(part->segment, copy->story), SECOND_MS);
    load->range =
        (TimeRange){MIN(load->range.from, second), MAX(load->range.to, second + SECOND_MS)};
    Slice label = story_label(part->segment, copy->story, slice_of(LABEL_SOURCE));
    g_autofree char *inputs = g_strndup(label.length ? label.data : "", label.length);
    if (load->sources->len <= MOST_SOURCES &&
        !g_ptr_array_find_with_equal_func(load->sources, inputs, g_str_equal, NULL))
        g_ptr_array_add(load->sources, g_steal_pointer(&inputs));
}

static char *query_of_sources(const GPtrArray *sources)
{
    GString *query = g_string_new(NULL);
    for (guint i = 0; i < sources->len; i++) {
        const char *inputs = sources->pdata[i];
        g_string_append(query, i ? " OR " : "");
        if (*inputs)
            g_string_append_printf(query, "source:\"%s\"", inputs);
        else
            g_string_append(query, "(* NOT source:*)");
    }
    return g_string_free(query, false);
}

/* Counts the other stories that removing a query's would take. Returns false if it would leave some
 * of the load's, as when a source's name cannot be written in a query. */
static bool count_others(const EarlierLoad *load, const char *text, uint64_t *others)
{
    g_autoptr(Query) query = query_parse(text, CORPUS_STORIES, NULL, NULL);
    g_autoptr(QueryContext) context = query_context_new();
    Selection selection = {query, NULL, load->range};
    uint64_t all = 0;
    return query && removal_count(context, load->snapshot, &selection, &all, NULL) &&
           removal_count(context, &(Snapshot){load->others, load->snapshot->part_count}, &selection,
                         others, NULL) &&
           all - *others == load->stories;
}

static char *choose_query(const EarlierLoad *load, uint64_t *others)
{
    g_autofree char *narrow = query_of_sources(load->sources);
    uint64_t fewer = 0;
    count_others(load, "*", others);
    if (*others == 0 || load->sources->len > MOST_SOURCES || !count_others(load, narrow, &fewer) ||
        fewer == *others)
        return g_strdup("*");
    *others = fewer;
    return g_steal_pointer(&narrow);
}

char *earlier_load_advice(const EarlierLoad *load, const char *directory)
{
    uint64_t others = 0;
    g_autofree char *query = choose_query(load, &others);
    g_autofree char *quoted_query = g_shell_quote(query);
    g_autofree char *quoted_directory = g_shell_quote(directory);
    char from[CALENDAR_TEXT_SIZE];
    char to[CALENDAR_TEXT_SIZE];
    calendar_format(load->range.from, NULL, from);
    calendar_format(load->range.to, NULL, to);
    g_autofree char *cost =
        others ? g_strdup_printf(", and %" PRIu64 " others, which you must then load again too",
                                 others)
               : g_strdup(", and no others");
    return g_strdup_printf("To redo the load, run `tidings remove %s --from %s --to %s --data %s "
                           "--yes`, and then this replay again. That removes the stories of "
                           "the earlier load (%" PRIu64 ")%s",
                           quoted_query, from, to, quoted_directory, load->stories, cost);
}
