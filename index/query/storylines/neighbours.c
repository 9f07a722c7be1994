#include "index/query/storylines/neighbours.h"

#include "index/query/parallel.h"

#include <math.h>

/* A cluster is proposed only if its score is above this share of the best. */
#define CONTENDER_SHARE 0.35F

enum {
    INDEXED_TERMS = 10,
    POSTINGS_EACH_SIDE = 6,
    LARGE_CLUSTER = 4, /* a cluster of this many documents is in the second size class */
    SIZE_CLASSES = 2,
    TOUCHED_MAX = INDEXED_TERMS * SIZE_CLASSES * 2 * POSTINGS_EACH_SIDE,
    CLUSTERS_AHEAD = 16,
    WORK_INDEXED_CLUSTER = 100,
    /* Each part of the clusters needs a number for every list, so the parts are few and large. */
    PART_CLUSTERS_MIN = 4096,
    PARTS_MAX = 8,
};

typedef struct {
    uint32_t cluster;
    float weight;
} ClusterPosting;

/* The postings of one term in one size class, in order of cluster. */
typedef struct {
    uint32_t begin;
    uint32_t next; /* the first posting that is not before the latest search */
    uint32_t end;
} ClusterPostings;

struct NeighbourIndex {
    ClusterPostings *lists;
    size_t list_count;
    ClusterPosting *postings;
    uint32_t cluster_count;
};

struct NeighbourSearch {
    ClusterPostings *lists; /* a copy of the index's */
    const ClusterPosting *postings;
    float *scores; /* for each cluster; zero between searches */
};

static uint32_t indexed_terms(const Centroid *centroid)
{
    return centroid->size > 0 ? MIN(centroid->vector.count, INDEXED_TERMS) : 0;
}

static size_t list_of(const Centroid *centroid, uint32_t i)
{
    return (size_t)centroid->vector.terms[i].number * SIZE_CLASSES +
           (centroid->size >= LARGE_CLUSTER);
}

/* Returns a centroid, and asks for the terms of a later one. */
static const Centroid *prefetching_centroid(const Clusters *clusters, uint32_t cluster)
{
    const Centroid *later =
        &clusters->centroids[MIN(cluster + CLUSTERS_AHEAD, clusters->documents->count - 1)];
    term_vector_prefetch((TermVector){later->vector.terms, indexed_terms(later)});
    return &clusters->centroids[cluster];
}

/* A counting sort of the postings, for which threads take consecutive parts of the clusters. */
typedef struct {
    const Clusters *clusters;
    size_t parts;
    /* For each part and list: first how many postings the part has, and then where its next goes.
     */
    uint32_t *places[PARTS_MAX];
    ClusterPosting *postings; /* NULL while they are being counted */
} IndexBuild;

static void index_part(Worker *worker, size_t part, void *data)
{
    const IndexBuild *build = data;
    size_t count = build->clusters->documents->count;
    uint32_t *places = build->places[part];
    ClusterPosting *postings = build->postings;
    uint32_t end = (uint32_t)(count * (part + 1) / build->parts);
    for (uint32_t cluster = (uint32_t)(count * part / build->parts);
         cluster < end && query_context_spend(worker->context, WORK_INDEXED_CLUSTER); cluster++) {
        const Centroid one = *prefetching_centroid(build->clusters, cluster);
        for (uint32_t i = 0; i < indexed_terms(&one); i++) {
            uint32_t place = places[list_of(&one, i)]++;
            if (postings)
                postings[place] = (ClusterPosting){cluster, one.vector.terms[i].weight};
        }
    }
}

/* Turns the parts' counts into places, and returns how many postings there are. */
static uint32_t place_lists(const IndexBuild *build, NeighbourIndex *index)
{
    uint32_t total = 0;
    for (size_t list = 0; list < index->list_count; list++) {
        uint32_t begin = total;
        for (size_t part = 0; part < build->parts; part++) {
            uint32_t count = build->places[part][list];
            build->places[part][list] = total;
            total += count;
        }
        index->lists[list] = (ClusterPostings){begin, begin, total};
    }
    return total;
}

NeighbourIndex *neighbour_index_build(const Clusters *clusters, Arena *arena, QueryContext *context)
{
    uint32_t count = clusters->documents->count;
    size_t list_count = (size_t)clusters->documents->term_count * SIZE_CLASSES;
    NeighbourIndex *index = ARENA_ARRAY(arena, NeighbourIndex, 1);
    *index = (NeighbourIndex){ARENA_ARRAY(arena, ClusterPostings, list_count), list_count,
                              .cluster_count = count};
    size_t most = count / parallel_task_size(context, PART_CLUSTERS_MIN);
    IndexBuild build = {clusters, .parts = CLAMP(most, 1, MIN(parallel_width(context), PARTS_MAX))};
    for (size_t part = 0; part < build.parts; part++)
        build.places[part] = ARENA_ZEROS(arena, uint32_t, list_count);
    const ParallelLoop indexing = {build.parts, index_part, .data = &build};
    parallel_run(context, &indexing);
    build.postings = index->postings =
        ARENA_ARRAY(arena, ClusterPosting, place_lists(&build, index));
    parallel_run(context, &indexing);
    return index;
}

NeighbourSearch *neighbour_search_new(const NeighbourIndex *index, Arena *arena)
{
    NeighbourSearch *search = ARENA_ARRAY(arena, NeighbourSearch, 1);
    *search =
        (NeighbourSearch){arena_copy(arena, index->lists, index->list_count * sizeof *index->lists),
                          index->postings, ARENA_ZEROS(arena, float, index->cluster_count)};
    return search;
}

/* The end of the list of clusters that have a score, and the highest of those. */
typedef struct {
    uint32_t *end;
    float highest;
} Touched;

/* Adds to the scores of the clusters near `document` in one list. A score only grows, so the
 * highest that is ever reached is the highest at the end. */
static Touched score_list(NeighbourSearch *search, ClusterPostings *list, float weight,
                          uint32_t document, Touched touched)
{
    const ClusterPosting *postings = search->postings;
    float *scores = search->scores;
    ClusterPostings own = *list;
    while (own.next < own.end && postings[own.next].cluster < document)
        own.next++;
    list->next = own.next;
    uint32_t begin = own.next - MIN(own.next - own.begin, POSTINGS_EACH_SIDE);
    uint32_t end = MIN(own.end, own.next + POSTINGS_EACH_SIDE);
    for (uint32_t i = begin; i < end; i++) {
        ClusterPosting posting = postings[i];
        float before = scores[posting.cluster];
        float after = scores[posting.cluster] = before + weight * posting.weight;
        *touched.end = posting.cluster;
        touched.end += before <= 0;
        touched.highest = MAX(touched.highest, after);
    }
    return touched;
}

/* Puts the best of the touched clusters into `found`, and sets their scores back to zero. */
static uint32_t take_best(NeighbourSearch *search, const uint32_t *first, Touched touched,
                          Weighted *found)
{
    uint32_t count = 0;
    for (const uint32_t *cluster = first; cluster < touched.end; cluster++) {
        float *score = &search->scores[*cluster];
        if (*score > touched.highest * CONTENDER_SHARE)
            weighted_insert(found, &count, NEIGHBOURS_MAX, (Weighted){*cluster, *score});
        *score = 0;
    }
    return count;
}

uint32_t neighbour_search_run(NeighbourSearch *search, TermVector vector, uint32_t document,
                              uint32_t own, Weighted *found)
{
    uint32_t terms = MIN(vector.count, INDEXED_TERMS);
    ClusterPostings *lists[INDEXED_TERMS];
    for (uint32_t i = 0; i < terms; i++) {
        lists[i] = &search->lists[(size_t)vector.terms[i].number * SIZE_CLASSES];
        for (size_t size_class = 0; size_class < SIZE_CLASSES; size_class++)
            __builtin_prefetch(&search->postings[lists[i][size_class].next]);
    }
    uint32_t clusters[TOUCHED_MAX];
    Touched touched = {clusters, 0};
    /* With this score, the searching cluster is neither the highest nor a contender. */
    search->scores[own] = -INFINITY;
    for (uint32_t i = 0; i < terms; i++)
        for (size_t size_class = 0; size_class < SIZE_CLASSES; size_class++)
            touched = score_list(search, &lists[i][size_class], vector.terms[i].weight, document,
                                 touched);
    uint32_t count = take_best(search, clusters, touched, found);
    search->scores[own] = 0;
    return count;
}
