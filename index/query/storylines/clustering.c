#include "index/query/storylines/clustering.h"

#include "index/query/parallel.h"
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
    WORK_SEARCH = 2000,
    /* A thread takes at least this many consecutive documents at a time. Of very many it takes
     * more, so that it seldom reads the centroids that another thread is changing. */
    TASK_DOCUMENTS_MIN = 512,
    TASKS_PER_THREAD = 32,
};

typedef struct {
    uint32_t from; /* the smaller cluster */
    uint32_t into;
    float similarity;
} ClusterMerge;

typedef struct Clustering Clustering;

/* What one thread needs to compare documents and clusters. */
typedef struct {
    Clustering *clustering;
    NeighbourSearch *neighbours;
    float *dense; /* for term_vector_scatter; zero between comparisons */
} Searcher;

/* Works on one document, or on the cluster that it names, and changes nothing of any other. */
typedef void (*DocumentStep)(Searcher *searcher, uint32_t document);

struct Clustering {
    Clusters clusters;
    QueryContext *context;
    Arena round; /* reset for each round, and holds `index` and `merges` */
    NeighbourIndex *index;
    DocumentStep step;
    size_t task_documents;
    float threshold;
    ClusterMerge *merges; /* the one that each cluster proposes; its similarity is 0 for none */
};

static void run_steps(Worker *worker, size_t task, void *data)
{
    Clustering *clustering = data;
    const Documents *documents = clustering->clusters.documents;
    if (!worker->state) {
        Arena *arena = worker->is_helper ? &worker->context->segment_arena : &clustering->round;
        Searcher searcher = {clustering, neighbour_search_new(clustering->index, arena),
                             ARENA_ZEROS(arena, float, documents->term_count)};
        worker->state = arena_copy(arena, &searcher, sizeof searcher);
    }
    size_t size = clustering->task_documents;
    uint32_t end = (uint32_t)MIN((task + 1) * size, documents->count);
    for (uint32_t document = (uint32_t)(task * size);
         document < end && query_context_spend(worker->context, WORK_SEARCH); document++)
        clustering->step(worker->state, document);
}

/* Indexes the clusters, and takes the step for every document, on all idle cores. */
static void for_each_document(Clustering *clustering, DocumentStep step)
{
    QueryContext *context = clustering->context;
    clustering->index = neighbour_index_build(&clustering->clusters, &clustering->round, context);
    clustering->step = step;
    size_t count = clustering->clusters.documents->count;
    size_t share = count / TASKS_PER_THREAD / parallel_width(context);
    size_t size = clustering->task_documents =
        parallel_task_size(context, MAX(share, TASK_DOCUMENTS_MIN));
    size_t tasks = (count + size - 1) / size;
    parallel_run(context, &(ParallelLoop){tasks, run_steps, .data = clustering});
}

/* Finds the cluster that is most like `own`, other than that of `document`. Its weight is their
 * similarity, which is 0 if there is no such cluster. */
static Weighted find_nearest(Searcher *searcher, const Centroid *own, uint32_t document)
{
    const Clustering *clustering = searcher->clustering;
    Weighted found[NEIGHBOURS_MAX];
    Weighted nearest = {clustering->clusters.cluster_of[document], 0};
    uint32_t count =
        neighbour_search_run(searcher->neighbours, own->vector, document, nearest.number, found);
    const Centroid *centroids = clustering->clusters.centroids;
    for (uint32_t i = 0; i < count; i++)
        term_vector_prefetch(centroids[found[i].number].vector);
    term_vector_scatter(own->vector, 1, searcher->dense);
    for (uint32_t i = 0; i < count; i++) {
        const Centroid *other = &centroids[found[i].number];
        DotProduct cosine = dot_product_of(searcher->dense, other->vector);
        /* A similarity is never above the cosine. */
        float similarity = cosine.sum > nearest.weight ? similarity_of(cosine, own, other) : 0;
        if (similarity > nearest.weight)
            nearest = (Weighted){found[i].number, similarity};
    }
    term_vector_scatter(own->vector, 0, searcher->dense);
    return nearest;
}

static void propose_merge(Searcher *searcher, uint32_t cluster)
{
    const Clustering *clustering = searcher->clustering;
    Centroid *centroids = clustering->clusters.centroids;
    Centroid *own = &centroids[cluster];
    if (own->size == 0 || own->best_match < clustering->threshold * SEARCH_AGAIN_SHARE)
        return;
    Weighted nearest = find_nearest(searcher, own, cluster);
    own->best_match = nearest.weight;
    if (nearest.weight >= clustering->threshold)
        clustering->merges[cluster] = own->size <= centroids[nearest.number].size
                                          ? (ClusterMerge){cluster, nearest.number, nearest.weight}
                                          : (ClusterMerge){nearest.number, cluster, nearest.weight};
}

/* Leaves the merges at the start of their array, and returns how many there are. */
static size_t propose_merges(Clustering *clustering)
{
    uint32_t documents = clustering->clusters.documents->count;
    ClusterMerge *merges = clustering->merges =
        ARENA_ZEROS(&clustering->round, ClusterMerge, documents);
    for_each_document(clustering, propose_merge);
    size_t count = 0;
    for (uint32_t i = 0; i < documents && !clustering->context->failure; i++)
        if (merges[i].similarity > 0)
            merges[count++] = merges[i];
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
static void merge_clusters(Clustering *clustering)
{
    Clusters *clusters = &clustering->clusters;
    uint32_t documents = clusters->documents->count;
    arena_reset(&clustering->round);
    size_t count = propose_merges(clustering);
    ClusterMerge *merges = clustering->merges;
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
static float similarity_to_rest(Searcher *searcher, const Centroid *own, Centroid rest)
{
    if (rest.size == 1)
        return 0;
    DotProduct dot = {0};
    term_vector_scatter(rest.vector, rest.length, searcher->dense);
    for (uint32_t i = 0; i < own->vector.count; i++) {
        Weighted term = own->vector.terms[i];
        dot_product_add(&dot, MAX(searcher->dense[term.number] - term.weight, 0) * term.weight);
    }
    term_vector_scatter(rest.vector, 0, searcher->dense);
    float length = sqrtf(MAX(rest.length * rest.length - 1 - 2 * dot.sum, 1));
    rest.rate -= rest.rate / (float)rest.size;
    rest.size--;
    return similarity_of((DotProduct){dot.sum / length, dot.largest / length}, own, &rest);
}

static void move_document(Searcher *searcher, uint32_t document)
{
    Clusters *clusters = &searcher->clustering->clusters;
    Centroid own = centroid_of_document(&clusters->documents->items[document]);
    uint32_t *cluster = &clusters->cluster_of[document];
    float staying = similarity_to_rest(searcher, &own, clusters->centroids[*cluster]);
    if (staying >= SETTLED_THRESHOLD)
        return;
    Weighted nearest = find_nearest(searcher, &own, document);
    if (nearest.weight > MAX(staying, JOIN_THRESHOLD) &&
        clusters->centroids[nearest.number].size > 1)
        *cluster = nearest.number;
    else if (staying < LEAVE_THRESHOLD)
        *cluster = CLUSTER_OF_ITS_OWN;
}

static void move_documents(Clustering *clustering)
{
    arena_reset(&clustering->round);
    for_each_document(clustering, move_document);
    if (!clustering->context->failure)
        clusters_update(&clustering->clusters, NULL, clustering->context);
}

static Placement place(const Clusters *clusters, uint32_t document)
{
    TermVector vector = clusters->documents->items[document].vector;
    uint32_t cluster = clusters->cluster_of[document];
    term_vector_scatter(vector, 1, clusters->sums);
    DotProduct cosine = dot_product_of(clusters->sums, clusters->centroids[cluster].vector);
    term_vector_scatter(vector, 0, clusters->sums);
    return (Placement){cluster, cosine.sum};
}

Placement *clustering_run(const Documents *documents, Arena *arena, QueryContext *context)
{
    g_auto(Arena) scratch = {0};
    Clustering clustering = {.context = context, .threshold = FIRST_THRESHOLD};
    clusters_init(&clustering.clusters, documents, &scratch);

    for (int round = 0; round < ROUNDS && query_context_check(context); round++) {
        merge_clusters(&clustering);
        clustering.threshold = MAX(clustering.threshold * THRESHOLD_FALL, LAST_THRESHOLD);
    }
    if (!context->failure)
        move_documents(&clustering);
    arena_clear(&clustering.round);

    Placement *placements = ARENA_ARRAY(arena, Placement, documents->count);
    for (uint32_t i = 0; i < documents->count && query_context_spend(context, WORK_STEP); i++)
        placements[i] = place(&clustering.clusters, i);
    clusters_clear(&clustering.clusters);
    return context->failure ? NULL : placements;
}
