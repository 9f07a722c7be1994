#include "index/query/storylines/clustering.h"

#include "base/sort.h"
#include "index/query/storylines/neighbours.h"

#include <math.h>

enum {
    WORK_SEARCH = 2000
};

typedef struct {
    uint32_t cluster;
    float similarity;
} Neighbour;

typedef struct {
    Clusters clusters;
    QueryContext *context;
    Arena round;    /* reset for each round */
    float *weights; /* for each term, its weight in the vector that is being compared */
    float *best;    /* for each document alone in a cluster, the similarity of its last neighbour */
} Clustering;

static void spread(float *weights, TermVector vector, float factor)
{
    for (uint32_t i = 0; i < vector.count; i++)
        weights[vector.terms[i].term] = factor * vector.terms[i].weight;
}

static float discount(const Centroid *a, const Centroid *b)
{
    float days = (float)llabs(a->time - b->time) / DAY_MS;
    float late = MAX(days - (float)1, 0) / (float)3;
    float factor = 1 / (1 + late * late);
    if (a->source && a->source == b->source)
        factor *= (float)0.8;
    float small = (float)MIN(a->size, b->size), large = (float)MAX(a->size, b->size);
    factor /=
        1 + (float)0.5 / powf(large, (float)0.5) + (float)0.5 * (1 - 1 / powf(small, (float)0.5));
    return factor;
}

static float overlap(const float *weights, TermVector vector)
{
    float sum = 0;
    float largest = 0;
    for (uint32_t i = 0; i < vector.count; i++) {
        float product = weights[vector.terms[i].term] * vector.terms[i].weight;
        sum += product;
        largest = MAX(largest, product);
    }
    return sum - (float)0.3 * largest;
}

static Neighbour find_nearest(Clustering *clustering, NeighbourIndex *index, const Centroid *own,
                              uint32_t document)
{
    uint32_t found[NEIGHBOURS_MAX];
    uint32_t cluster = clustering->clusters.cluster_of[document];
    uint32_t count = neighbour_index_search(index, own->vector, document, cluster, found);
    Neighbour nearest = {cluster, 0};
    spread(clustering->weights, own->vector, 1);
    for (uint32_t i = 0; i < count; i++) {
        const Centroid *other = &clustering->clusters.centroids[found[i]];
        float similarity = overlap(clustering->weights, other->vector) * discount(own, other);
        if (similarity > nearest.similarity)
            nearest = (Neighbour){found[i], similarity};
    }
    spread(clustering->weights, own->vector, 0);
    return nearest;
}

typedef struct {
    uint32_t from;
    uint32_t into;
    float similarity;
} Merge;

static int compare_merges(const void *a, const void *b)
{
    const Merge *left = a;
    const Merge *right = b;
    if (left->similarity != right->similarity)
        return left->similarity > right->similarity ? -1 : 1;
    return left->from < right->from ? -1 : 1;
}

static bool merge_round(Clustering *clustering, float threshold)
{
    Clusters *clusters = &clustering->clusters;
    uint32_t count = clusters->documents->count;
    arena_reset(&clustering->round);
    NeighbourIndex *index =
        neighbour_index_build(clusters, &clustering->round, clustering->context);
    Merge *merges = ARENA_ARRAY(&clustering->round, Merge, count);
    size_t merge_count = 0;
    for (uint32_t cluster = 0; cluster < count; cluster++) {
        const Centroid *own = &clusters->centroids[cluster];
        if (own->size == 0 ||
            (own->size == 1 && clustering->best[cluster] < threshold * (float)0.7))
            continue;
        if (!query_context_spend(clustering->context, WORK_SEARCH))
            return false;
        Neighbour nearest = find_nearest(clustering, index, own, cluster);
        clustering->best[cluster] = nearest.similarity;
        if (nearest.similarity < threshold)
            continue;
        bool smaller = own->size <= clusters->centroids[nearest.cluster].size;
        merges[merge_count++] = smaller ? (Merge){cluster, nearest.cluster, nearest.similarity}
                                        : (Merge){nearest.cluster, cluster, nearest.similarity};
    }
    qsort(merges, merge_count, sizeof *merges, compare_merges);
    uint32_t *target = ARENA_ARRAY(&clustering->round, uint32_t, count);
    bool *grown = ARENA_ZEROS(&clustering->round, bool, count);
    for (uint32_t i = 0; i < count; i++)
        target[i] = i;
    for (const Merge *merge = merges; merge < merges + merge_count; merge++) {
        if (!grown[merge->from] && target[merge->from] == merge->from &&
            target[merge->into] == merge->into) {
            target[merge->from] = merge->into;
            grown[merge->into] = true;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        clusters->cluster_of[i] = target[clusters->cluster_of[i]];
    return clusters_update(clusters, clustering->context);
}

static float similarity_to_rest(Clustering *clustering, uint32_t document)
{
    const Clusters *clusters = &clustering->clusters;
    Centroid own = centroid_of_document(&clusters->documents->items[document]);
    Centroid rest = clusters->centroids[clusters->cluster_of[document]];
    if (rest.size == 1)
        return 0;
    spread(clustering->weights, rest.vector, rest.length);
    float sum = 0;
    float largest = 0;
    for (uint32_t i = 0; i < own.vector.count; i++) {
        TermWeight term = own.vector.terms[i];
        float product = MAX(clustering->weights[term.term] - term.weight, 0) * term.weight;
        sum += product;
        largest = MAX(largest, product);
    }
    spread(clustering->weights, rest.vector, 0);
    rest.size--;
    float length = sqrtf(MAX(rest.length * rest.length - 1 - 2 * sum, 1));
    return (sum - (float)0.3 * largest) / length * discount(&own, &rest);
}

static bool move_documents(Clustering *clustering, float threshold)
{
    Clusters *clusters = &clustering->clusters;
    uint32_t count = clusters->documents->count;
    arena_reset(&clustering->round);
    NeighbourIndex *index =
        neighbour_index_build(clusters, &clustering->round, clustering->context);
    for (uint32_t document = 0; document < count; document++) {
        if (!query_context_spend(clustering->context, WORK_SEARCH))
            return false;
        uint32_t cluster = clusters->cluster_of[document];
        float stay = similarity_to_rest(clustering, document);
        if (stay > (float)0.5)
            continue;
        Centroid own = centroid_of_document(&clusters->documents->items[document]);
        Neighbour nearest = find_nearest(clustering, index, &own, document);
        if (nearest.similarity >= threshold && nearest.similarity > stay &&
            clusters->centroids[nearest.cluster].size > 1)
            clusters->cluster_of[document] = nearest.cluster;
        else if (stay < threshold * (float)0.7 && cluster != document)
            clusters->cluster_of[document] = document;
    }
    return clusters_update(clusters, clustering->context);
}

Placement *clustering_run(const Documents *documents, Arena *arena, QueryContext *context)
{
    g_auto(Arena) scratch = {0};
    Clustering clustering = {.context = context,
                             .weights = ARENA_ZEROS(&scratch, float, documents->term_count),
                             .best = ARENA_ARRAY(&scratch, float, documents->count)};
    for (uint32_t i = 0; i < documents->count; i++)
        clustering.best[i] = 1;
    clusters_init(&clustering.clusters, documents, &scratch);
    float last = (float)0.13;
    int rounds = (int)(float)8;
    for (int i = 0; i < rounds && !context->failure; i++) {
        merge_round(&clustering, MAX(last, (float)0.3 * powf((float)0.85, (float)i)));
        if (i == (int)(float)-1)
            move_documents(&clustering, last);
    }
    for (int i = 0; i < (int)(float)1 && !context->failure; i++)
        move_documents(&clustering, last * (float)1);
    Placement *placements = ARENA_ARRAY(arena, Placement, documents->count);
    for (uint32_t i = 0; i < documents->count && query_context_spend(context, WORK_STEP); i++) {
        uint32_t cluster = clustering.clusters.cluster_of[i];
        spread(clustering.weights, documents->items[i].vector, 1);
        placements[i] = (Placement){
            cluster, overlap(clustering.weights, clustering.clusters.centroids[cluster].vector)};
        spread(clustering.weights, documents->items[i].vector, 0);
    }
    clusters_clear(&clustering.clusters);
    arena_clear(&clustering.round);
    return context->failure ? NULL : placements;
}
