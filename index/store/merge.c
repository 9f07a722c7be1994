#include "index/store/merge.h"

#include "index/segment/builder.h"
#include "index/segment/rebuild.h"
#include "index/store/store_internal.h"
#include "index/store/tone_cache.h"

struct Merge {
    GArray *inputs; /* of Part, as they were at the plan */
    GArray *output; /* of SealedSegment */
    bool overdue;
    bool upgrades; /* the one input is outdated, and is rebuilt */
    double seconds;
};

void merge_free(Merge *merge)
{
    if (!merge)
        return;
    g_array_unref(merge->inputs);
    g_clear_pointer(&merge->output, g_array_unref);
    g_free(merge);
}

int64_t merge_month(const Merge *merge)
{
    return parts_at(merge->inputs, 0)->file.month;
}

bool merge_is_overdue(const Merge *merge)
{
    return merge->overdue;
}

static Merge *plan_month(const Part *parts, size_t count, MergeSearch search, size_t bytes)
{
    g_autofree MergeCandidate *candidates = g_new(MergeCandidate, count);
    size_t usable = 0;
    for (const Part *part = parts; part < parts + count; part++) {
        if (search.arrived_until && part->arrived > search.arrived_until)
            return NULL;
        if (segment_is_intact(part->segment, NULL) && !segment_is_outdated(part->segment))
            candidates[usable++] = (MergeCandidate){
                .part = part,
                .bytes = part_bytes(part),
                .forms = segment_info(part->segment)->forms,
                .stories = part_stories(part),
                .dropped = part_dropped(part),
                .written = part_is_written(part),
            };
    }
    MergeChoice choice = merge_policy_choose(search.mode, candidates, usable, bytes);
    if (choice.count == 0)
        return NULL;
    Merge *merge = g_new(Merge, 1);
    *merge = (Merge){.inputs = parts_new(), .overdue = choice.overdue};
    for (size_t i = 0; i < choice.count; i++)
        parts_add_copy(merge->inputs, candidates[choice.first + i].part);
    return merge;
}

Merge *merge_plan(Store *store, MergeSearch search)
{
    g_autoptr(Catalog) catalog = store_catalog(store);
    const GArray *parts = catalog->parts;
    Merge *merge = NULL;
    for (size_t first = 0, end = 0; !merge && first < parts->len; first = end) {
        int64_t month = parts_at(parts, first)->file.month;
        while (end < parts->len && parts_at(parts, end)->file.month == month)
            end++;
        if (month >= search.from)
            merge = plan_month(parts_at(parts, first), end - first, search, store->merge_bytes);
    }
    return merge;
}

Merge *merge_plan_upgrade(Store *store)
{
    g_autoptr(Catalog) catalog = store_catalog(store);
    for (size_t i = catalog->outdated_segments ? catalog->parts->len : 0; i-- > 0;) {
        const Part *part = parts_at(catalog->parts, i);
        if (!segment_is_outdated(part->segment) || !segment_is_intact(part->segment, NULL))
            continue;
        if (!atomic_exchange(&store->upgrading, true))
            g_message("upgrading %s: rebuilding the %zu segments that an older release indexed",
                      store->directory, catalog->outdated_segments);
        Merge *merge = g_new(Merge, 1);
        *merge = (Merge){.inputs = parts_new(), .upgrades = true};
        parts_add_copy(merge->inputs, part);
        return merge;
    }
    return NULL;
}

static GArray *join_parts(const GArray *parts, GError **error)
{
    g_autofree MergeInput *inputs = g_new(MergeInput, parts->len);
    for (size_t i = 0; i < parts->len; i++) {
        const Part *part = parts_at(parts, i);
        inputs[i] = (MergeInput){part->segment, part->deletions ? part->deletions->dropped : NULL};
    }
    GArray *output = segment_merge(inputs, parts->len, error);
    if (output && output->len)
        tone_cache_carry(inputs, parts->len, &g_array_index(output, SealedSegment, 0));
    return output;
}

/* Returns an array of SealedSegment, in which a story's arrival is its number in `outdated`. */
static GArray *rebuild_part(const Part *outdated, GError **error)
{
    g_autoptr(GPtrArray) segments = segment_rebuild(outdated->segment, error);
    if (!segments)
        return NULL;
    if (segments->len == 1)
        tone_cache_carry_rebuilt(outdated->segment, segments->pdata[0]);
    GArray *output = sealed_segments_new();
    uint64_t number = 0;
    for (size_t i = 0; i < segments->len; i++) {
        uint32_t stories = segment_info(segments->pdata[i])->stories;
        SealedSegment sealed = {segment_ref(segments->pdata[i]), g_new(uint64_t, stories)};
        for (uint32_t story = 0; story < stories; story++)
            sealed.arrivals[story] = number++;
        g_array_append_val(output, sealed);
    }
    return output;
}

bool merge_run(Merge *merge, GError **error)
{
    int64_t started = g_get_monotonic_time();
    merge->output = merge->upgrades ? rebuild_part(parts_at(merge->inputs, 0), error)
                                    : join_parts(merge->inputs, error);
    merge->seconds = (double)(g_get_monotonic_time() - started) / G_USEC_PER_SEC;
    return merge->output != NULL;
}

/* `inputs` are the merge's inputs as they are now, with any deletions made since it was planned. */
static Part merged_part(const SealedSegment *sealed, const GArray *inputs)
{
    Part part = part_of_segment(sealed->segment);
    part.arrived = 0;
    for (size_t i = 0; i < inputs->len; i++)
        part.arrived = MAX(part.arrived, parts_at(inputs, i)->arrived);
    uint32_t stories = part_stories(&part);
    for (uint32_t story = 0; story < stories; story++) {
        uint64_t origin = sealed->arrivals[story];
        const Deletions *deletions = parts_at(inputs, origin >> MERGE_INPUT_SHIFT)->deletions;
        if (deletions_dropped(deletions, (uint32_t)origin))
            deletions_drop(&part.deletions, stories, story);
        else if (deletions_hidden(deletions, (uint32_t)origin))
            deletions_hide(&part.deletions, stories, story);
    }
    return part;
}

void merge_finish(Merge *merge, Store *store)
{
    LOCK_GUARD(&store->editing);
    GArray *current = store->catalog->parts;
    g_autoptr(GArray) inputs = parts_new();
    g_autofree bool *merged = g_new0(bool, current->len);
    for (size_t i = 0; i < merge->inputs->len; i++) {
        guint index;
        if (!parts_find(current, parts_at(merge->inputs, i), &index))
            return;
        parts_add_copy(inputs, parts_at(current, index));
        merged[index] = true;
    }
    GArray *parts = parts_new();
    for (size_t i = 0; i < current->len; i++) {
        if (!merged[i])
            parts_add_copy(parts, parts_at(current, i));
    }
    for (size_t i = 0; i < merge->output->len; i++) {
        Part part = merged_part(&g_array_index(merge->output, SealedSegment, i), inputs);
        /* Keeping the id keeps the part's place, which orders the hits that have equal times. */
        if (merge->upgrades && merge->output->len == 1)
            part.id = parts_at(inputs, 0)->id;
        g_array_append_val(parts, part);
    }
    store_publish(store, parts, &(StoreRound){0});
    LOCK_GUARD(&store->lock);
    store->statistics.merges++;
    store->statistics.merge_seconds += merge->seconds;
}

bool merge_each_month(Store *store, MergeMode mode, GError **error)
{
    for (MergeSearch search = {.mode = mode, .from = INT64_MIN};;) {
        g_autoptr(Merge) merge = merge_plan(store, search);
        if (!merge)
            return true;
        if (!merge_run(merge, error))
            return false;
        merge_finish(merge, store);
        search.from = merge_month(merge) + 1;
    }
}
