#include "index/query/storylines/centroids.h"

#include "index/query/parallel.h"

#include <math.h>

enum {
    /* The lighter terms add little to any similarity. */
    CENTROID_TERMS_MAX = 64,
    WORK_DOCUMENT = 300,
    /* A thread takes this many consecutive clusters at a time. */
    TASK_CLUSTERS = 2048,
};

/* The documents sorted by cluster, with the lone ones last. */
typedef struct {
    Clusters *clusters;
    const bool *changed;
    uint32_t *ends; /* for each cluster, where its documents end in `members` */
    uint32_t *members;
} ClusterUpdate;

/* What one thread needs to make centroids. */
typedef struct {
    float *sums; /* as in Clusters */
    Arena vectors;
} CentroidMaker;

void clusters_init(Clusters *clusters, const Documents *documents, Arena *arena)
{
    *clusters = (Clusters){.documents = documents,
                           .cluster_of = ARENA_ARRAY(arena, uint32_t, documents->count),
                           .centroids = ARENA_ARRAY(arena, Centroid, documents->count),
                           .sums = ARENA_ZEROS(arena, float, documents->term_count)};
    for (uint32_t i = 0; i < documents->count; i++) {
        clusters->cluster_of[i] = i;
        clusters->centroids[i] = centroid_of_document(&documents->items[i]);
    }
}

static void clear_arenas(Buffer *arenas)
{
    for (size_t i = 0; i < BUFFER_COUNT(arenas, Arena); i++)
        arena_clear(BUFFER_ITEMS(arenas, Arena) + i);
    buffer_clear(arenas);
}

void clusters_clear(Clusters *clusters)
{
    clear_arenas(&clusters->vectors);
}

/* Adds a document's vector to the sums, and returns how much that adds to their squared length. */
static float add_to_sums(float *sums, TermVector vector)
{
    float product = 0;
    for (uint32_t i = 0; i < vector.count; i++) {
        product += sums[vector.terms[i].number] * vector.terms[i].weight;
        sums[vector.terms[i].number] += vector.terms[i].weight;
    }
    return 1 + 2 * product;
}

static void keep_vector(CentroidMaker *maker, TermVector *vector)
{
    vector->terms = arena_copy(&maker->vectors, vector->terms, vector->count * sizeof(Weighted));
}

/* The most members within any 24 hours. A mean would hide a burst among later reports. */
static uint32_t busiest_day(const StoryDocument *documents, const uint32_t *members, uint32_t size)
{
    uint32_t most = 0;
    for (uint32_t first = 0, last = 0; last < size; last++) {
        while (documents[members[last]].time - documents[members[first]].time > DAY_MS)
            first++;
        most = MAX(most, last - first + 1);
    }
    return most;
}

static Centroid sum_up(CentroidMaker *maker, const StoryDocument *documents,
                       const uint32_t *members, uint32_t size)
{
    Centroid centroid = centroid_of_document(&documents[members[size / 2]]);
    if (size == 1)
        return centroid;
    float square = 0;
    for (uint32_t i = 0; i < size; i++) {
        square += add_to_sums(maker->sums, documents[members[i]].vector);
        centroid.source = documents[members[i]].source == centroid.source ? centroid.source : 0;
    }
    centroid.length = sqrtf(square);
    centroid.size = size;
    centroid.rate = (float)busiest_day(documents, members, size);

    Weighted terms[CENTROID_TERMS_MAX];
    uint32_t count = 0;
    for (uint32_t i = 0; i < size; i++) {
        TermVector vector = documents[members[i]].vector;
        for (const Weighted *term = vector.terms; term < vector.terms + vector.count; term++) {
            float *sum = &maker->sums[term->number];
            if (*sum > 0)
                weighted_insert(terms, &count, CENTROID_TERMS_MAX,
                                (Weighted){term->number, *sum / centroid.length});
            *sum = 0;
        }
    }
    centroid.vector = (TermVector){terms, count};
    keep_vector(maker, &centroid.vector);
    return centroid;
}

static void form_cluster(Clusters *clusters, CentroidMaker *maker, const uint32_t *members,
                         uint32_t size)
{
    uint32_t middle = members[size / 2];
    clusters->centroids[middle] = sum_up(maker, clusters->documents->items, members, size);
    for (uint32_t i = 0; i < size; i++)
        clusters->cluster_of[members[i]] = middle;
}

static CentroidMaker *maker_of(Worker *worker, const Clusters *clusters)
{
    if (!worker->state) {
        CentroidMaker *maker = worker->state = g_new0(CentroidMaker, 1);
        maker->sums = worker->is_helper ? ARENA_ZEROS(&worker->context->segment_arena, float,
                                                      clusters->documents->term_count)
                                        : clusters->sums;
    }
    return worker->state;
}

static void end_maker(Worker *worker, void *update)
{
    g_autofree CentroidMaker *maker = worker->state;
    BUFFER_PUSH(&((ClusterUpdate *)update)->clusters->vectors, Arena, maker->vectors);
}

/* A cluster changes only what belongs to its own documents, so tasks need no lock. */
static void update_some(Worker *worker, size_t task, void *data)
{
    const ClusterUpdate *update = data;
    Clusters *clusters = update->clusters;
    CentroidMaker *maker = maker_of(worker, clusters);
    size_t share = parallel_task_size(worker->context, TASK_CLUSTERS);
    size_t end = MIN((task + 1) * share, clusters->documents->count);
    for (size_t cluster = task * share; cluster < end; cluster++) {
        uint32_t begin = cluster > 0 ? update->ends[cluster - 1] : 0;
        uint32_t size = update->ends[cluster] - begin;
        if (!query_context_spend(worker->context, (size_t)size * WORK_DOCUMENT))
            return;
        if (size > 0 && (!update->changed || update->changed[cluster]))
            form_cluster(clusters, maker, update->members + begin, size);
        else if (size > 1)
            keep_vector(maker, &clusters->centroids[cluster].vector);
    }
}

/* This is a counting sort. It also takes their centroids from the clusters that have changed. */
static void sort_members(const ClusterUpdate *update)
{
    const Clusters *clusters = update->clusters;
    uint32_t count = clusters->documents->count;
    uint32_t *ends = update->ends;
    for (uint32_t i = 0; i < count; i++)
        ends[MIN(clusters->cluster_of[i], count) + 1]++;
    for (uint32_t i = 0; i < count; i++)
        ends[i + 1] += ends[i];
    for (uint32_t i = 0; i < count; i++) {
        update->members[ends[MIN(clusters->cluster_of[i], count)]++] = i;
        if (!update->changed || update->changed[clusters->cluster_of[i]])
            clusters->centroids[i].size = 0;
    }
}

void clusters_update(Clusters *clusters, const bool *changed, QueryContext *context)
{
    uint32_t count = clusters->documents->count;
    g_auto(Arena) scratch = {0};
    ClusterUpdate update = {clusters, changed, ARENA_ZEROS(&scratch, uint32_t, count + 2),
                            ARENA_ARRAY(&scratch, uint32_t, count)};
    sort_members(&update);
    Buffer old_vectors = clusters->vectors;
    clusters->vectors = (Buffer){0};
    size_t share = parallel_task_size(context, TASK_CLUSTERS);
    parallel_run(context,
                 &(ParallelLoop){(count + share - 1) / share, update_some, end_maker, &update});
    CentroidMaker unused = {clusters->sums, .vectors = {0}};
    for (uint32_t lone = count > 0 ? update.ends[count - 1] : 0; lone < count; lone++)
        form_cluster(clusters, &unused, update.members + lone, 1);
    clear_arenas(&old_vectors);
}
