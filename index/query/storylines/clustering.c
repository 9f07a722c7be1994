#include "index/query/storylines/clustering.h"

#include "index/query/storylines/neighbours.h"
#include "index/query/storylines/similarity.h"

#include <math.h>
#include <stdlib.h>

/* The similarity that a merge needs begins at FIRST_THRESHOLD, and is multiplied by THRESHOLD_FALL
 * in each round until it reaches LAST_THRESHOLD. */
#define FIRST_THRESHOLD 0.12F
#define THRESHOLD_FALL 0.85F
#define LAST_THRESHOLD 0.064F
#define ROUNDS 11

/* An unchanged cluster searches again only if its last search came within this share of the
 * threshold. It can still be found by the clusters that have changed. */
#define SEARCH_AGAIN_SHARE 0.55F

/* At the end, a document needs JOIN_THRESHOLD to move to another cluster, and leaves its own below
 * LEAVE_THRESHOLD. From SETTLED_THRESHOLD up it does not search. */
#define JOIN_THRESHOLD 0.07F
#define LEAVE_THRESHOLD 0.05F
#define SETTLED_THRESHOLD 0.12F

enum {
    WORK_SEARCH = 2000
};

typedef struct {
    Clusters clusters;
    QueryContext *context;
    Arena round;           /* reset for each round */
    NeighbourIndex *index; /* in `round` */
    float *dense;          /* for term_vector_scatter; zero between comparisons */
} Clustering;

typedef struct {
    uint32_t from; /* the smaller cluster */
    uint32_t into;
    float similarity;
} ClusterMerge;

static void begin_round(Clustering *clustering)
{
    arena_reset(&clustering->round);
    clustering->index =
        neighbour_index_build(&clustering->clusters, &clustering->round, clustering->context);
}

/* Finds the cluster that is most like `own`, other than that of `document`. Its weight is their
 * similarity, which is 0 if there is no such cluster. */
static Weighted find_nearest(Clustering *clustering, const Centroid *own, uint32_t document)
{
    Weighted found[NEIGHBOURS_MAX];
    Weighted nearest = {clustering->clusters.cluster_of[document], 0};
    uint32_t count =
        neighbour_index_search(clustering->index, own->vector, document, nearest.number, found);
    const Centroid *centroids = clustering->clusters.centroids;
    for (uint32_t i = 0; i < count; i++)
        term_vector_prefetch(centroids[found[i].number].vector);
    term_vector_scatter(own->vector, 1, clustering->dense);
    for (uint32_t i = 0; i < count; i++) {
        const Centroid *other = &centroids[found[i].number];
        DotProduct cosine = dot_product_of(clustering->dense, other->vector);
        /* A similarity is never above the cosine. */
        float similarity = cosine.sum > nearest.weight ? similarity_of(cosine, own, other) : 0;
        if (similarity > nearest.weight)
            nearest = (Weighted){found[i].number, similarity};
    }
    term_vector_scatter(own->vector, 0, clustering->dense);
    return nearest;
}

/* Writes at most one merge for each cluster, and returns how many. */
static size_t propose_merges(Clustering *clustering, float threshold, ClusterMerge *merges)
{
    const Clusters *clusters = &clustering->clusters;
    size_t count = 0;
    for (uint32_t cluster = 0; cluster < clusters->documents->count; cluster++) {
        Centroid *own = &clusters->centroids[cluster];
        if (own->size == 0 || own->best_match < threshold * SEARCH_AGAIN_SHARE)
            continue;
        if (!query_context_spend(clustering->context, WORK_SEARCH))
            return 0;
        Weighted nearest = find_nearest(clustering, own, cluster);
        own->best_match = nearest.weight;
        if (nearest.weight < threshold)
            continue;
        merges[count++] = own->size <= clusters->centroids[nearest.number].size
                              ? (ClusterMerge){cluster, nearest.number, nearest.weight}
                              : (ClusterMerge){nearest.number, cluster, nearest.weight};
    }
    return count;
}

static int compare_merges(const void *a, const void *b)
{
    const ClusterMerge *left = a;
    const ClusterMerge *right = b;
    if (left->similarity != right->similarity)
        return left->similarity > right->similarity ? -1 : 1;
    if (left->into != right->into)
        return left->into < right->into ? -1 : 1;
    return (left->from > right->from) - (left->from < right->from);
}

/* A cluster may absorb many others in a round, but is then not absorbed itself. So no chain of
 * merges joins clusters that were never compared with a common centroid. */
static void merge_clusters(Clustering *clustering, float threshold)
{
    Clusters *clusters = &clustering->clusters;
    uint32_t documents = clusters->documents->count;
    begin_round(clustering);
    ClusterMerge *merges = ARENA_ARRAY(&clustering->round, ClusterMerge, documents);
    size_t count = propose_merges(clustering, threshold, merges);
    if (count == 0)
        return;
    qsort(merges, count, sizeof *merges, compare_merges);
    uint32_t *target = ARENA_ARRAY(&clustering->round, uint32_t, documents);
    bool *grown = ARENA_ZEROS(&clustering->round, bool, documents);
    for (uint32_t i = 0; i < documents; i++)
        target[i] = i;
    for (const ClusterMerge *merge = merges; merge < merges + count; merge++) {
        if (!grown[merge->from] && target[merge->from] == merge->from &&
            target[merge->into] == merge->into) {
            target[merge->from] = merge->into;
            grown[merge->into] = true;
        }
    }
    for (uint32_t i = 0; i < documents; i++)
        clusters->cluster_of[i] = target[clusters->cluster_of[i]];
    clusters_update(clusters, grown, clustering->context);
}

/* The similarity between a document and the other documents of its cluster. */
static float similarity_to_rest(Clustering *clustering, const Centroid *own, Centroid rest)
{
    if (rest.size == 1)
        return 0;
    DotProduct dot = {0};
    term_vector_scatter(rest.vector, rest.length, clustering->dense);
    for (uint32_t i = 0; i < own->vector.count; i++) {
        Weighted term = own->vector.terms[i];
        dot_product_add(&dot, MAX(clustering->dense[term.number] - term.weight, 0) * term.weight);
    }
    term_vector_scatter(rest.vector, 0, clustering->dense);
    float length = sqrtf(MAX(rest.length * rest.length - 1 - 2 * dot.sum, 1));
    rest.rate -= rest.rate / (float)rest.size;
    rest.size--;
    return similarity_of((DotProduct){dot.sum / length, dot.largest / length}, own, &rest);
}

static void move_documents(Clustering *clustering)
{
    Clusters *clusters = &clustering->clusters;
    begin_round(clustering);
    for (uint32_t document = 0; document < clusters->documents->count; document++) {
        if (!query_context_spend(clustering->context, WORK_SEARCH))
            return;
        Centroid own = centroid_of_document(&clusters->documents->items[document]);
        uint32_t *cluster = &clusters->cluster_of[document];
        float staying = similarity_to_rest(clustering, &own, clusters->centroids[*cluster]);
        if (staying >= SETTLED_THRESHOLD)
            continue;
        Weighted nearest = find_nearest(clustering, &own, document);
        if (nearest.weight > MAX(staying, JOIN_THRESHOLD) &&
            clusters->centroids[nearest.number].size > 1)
            *cluster = nearest.number;
        else if (staying < LEAVE_THRESHOLD)
            *cluster = CLUSTER_OF_ITS_OWN;
    }
    clusters_update(clusters, NULL, clustering->context);
}

static Placement place(Clustering *clustering, uint32_t document)
{
    const Clusters *clusters = &clustering->clusters;
    TermVector vector = clusters->documents->items[document].vector;
    uint32_t cluster = clusters->cluster_of[document];
    term_vector_scatter(vector, 1, clustering->dense);
    DotProduct cosine = dot_product_of(clustering->dense, clusters->centroids[cluster].vector);
    term_vector_scatter(vector, 0, clustering->dense);
    return (Placement){cluster, cosine.sum};
}

Placement *clustering_run(const Documents *documents, Arena *arena, QueryContext *context)
{
    g_auto(Arena) scratch = {0};
    Clustering clustering = {.context = context,
                             .dense = ARENA_ZEROS(&scratch, float, documents->term_count)};
    clusters_init(&clustering.clusters, documents, &scratch);

    float threshold = FIRST_THRESHOLD;
    for (int round = 0; round < ROUNDS && query_context_check(context); round++) {
        merge_clusters(&clustering, threshold);
        threshold = MAX(threshold * THRESHOLD_FALL, LAST_THRESHOLD);
    }
    if (!context->failure)
        move_documents(&clustering);
    arena_clear(&clustering.round);

    Placement *placements = ARENA_ARRAY(arena, Placement, documents->count);
    for (uint32_t i = 0; i < documents->count && query_context_spend(context, WORK_STEP); i++)
        placements[i] = place(&clustering, i);
    clusters_clear(&clustering.clusters);
    return context->failure ? NULL : placements;
}
