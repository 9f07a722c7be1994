#include "index/query/storylines/neighbours.h"

/* A cluster is proposed only if its score is above this share of the best. */
#define CONTENDER_SHARE 0.35F

enum {
    INDEXED_TERMS = 10,
    POSTINGS_EACH_SIDE = 6,
    LARGE_CLUSTER = 4, /* a cluster of this many documents is in the second size class */
    SIZE_CLASSES = 2,
    TOUCHED_MAX = INDEXED_TERMS * SIZE_CLASSES * 2 * POSTINGS_EACH_SIDE,
    CLUSTERS_AHEAD = 16,
    WORK_INDEXED_CLUSTER = 200,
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

static ClusterPostings *list_of(const NeighbourIndex *index, const Centroid *centroid, uint32_t i)
{
    size_t term = centroid->vector.terms[i].number;
    return &index->lists[term * SIZE_CLASSES + (centroid->size >= LARGE_CLUSTER)];
}

/* Returns a centroid, and asks for the terms of a later one. */
static const Centroid *prefetching_centroid(const Clusters *clusters, uint32_t cluster)
{
    const Centroid *later =
        &clusters->centroids[MIN(cluster + CLUSTERS_AHEAD, clusters->documents->count - 1)];
    term_vector_prefetch((TermVector){later->vector.terms, indexed_terms(later)});
    return &clusters->centroids[cluster];
}

NeighbourIndex *neighbour_index_build(const Clusters *clusters, Arena *arena, QueryContext *context)
{
    uint32_t count = clusters->documents->count;
    size_t list_count = (size_t)clusters->documents->term_count * SIZE_CLASSES;
    NeighbourIndex *index = ARENA_ARRAY(arena, NeighbourIndex, 1);
    index->lists = ARENA_ZEROS(arena, ClusterPostings, list_count);
    index->list_count = list_count;
    index->cluster_count = count;
    for (uint32_t cluster = 0; cluster < count; cluster++) {
        const Centroid *one = prefetching_centroid(clusters, cluster);
        for (uint32_t i = 0; i < indexed_terms(one); i++)
            list_of(index, one, i)->end++;
    }
    uint32_t total = 0;
    for (size_t i = 0; i < list_count; i++) {
        uint32_t length = index->lists[i].end;
        index->lists[i] = (ClusterPostings){total, total, total};
        total += length;
    }
    index->postings = ARENA_ARRAY(arena, ClusterPosting, total);
    for (uint32_t cluster = 0;
         cluster < count && query_context_spend(context, WORK_INDEXED_CLUSTER); cluster++) {
        const Centroid *one = prefetching_centroid(clusters, cluster);
        for (uint32_t i = 0; i < indexed_terms(one); i++)
            index->postings[list_of(index, one, i)->end++] =
                (ClusterPosting){cluster, one->vector.terms[i].weight};
    }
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

/* Adds to the scores of the clusters near `document` in one list, and appends those that had no
 * score to `touched`. Returns the new end of that. */
static uint32_t *score_list(NeighbourSearch *search, ClusterPostings *list, float weight,
                            uint32_t document, uint32_t *touched)
{
    while (list->next < list->end && search->postings[list->next].cluster < document)
        list->next++;
    uint32_t begin = list->next - MIN(list->next - list->begin, POSTINGS_EACH_SIDE);
    uint32_t end = MIN(list->end, list->next + POSTINGS_EACH_SIDE);
    for (uint32_t i = begin; i < end; i++) {
        ClusterPosting posting = search->postings[i];
        *touched = posting.cluster;
        touched += search->scores[posting.cluster] == 0;
        search->scores[posting.cluster] += weight * posting.weight;
    }
    return touched;
}

/* Puts the best of the touched clusters into `found`, and sets their scores back to zero. */
static uint32_t take_best(NeighbourSearch *search, const uint32_t *touched, size_t touched_count,
                          uint32_t own, Weighted *found)
{
    search->scores[own] = 0;
    float highest = 0;
    for (size_t i = 0; i < touched_count; i++)
        highest = MAX(highest, search->scores[touched[i]]);
    uint32_t count = 0;
    for (size_t i = 0; i < touched_count; i++) {
        float *score = &search->scores[touched[i]];
        if (*score > highest * CONTENDER_SHARE)
            weighted_insert(found, &count, NEIGHBOURS_MAX, (Weighted){touched[i], *score});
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
    uint32_t touched[TOUCHED_MAX];
    uint32_t *end = touched;
    for (uint32_t i = 0; i < terms; i++)
        for (size_t size_class = 0; size_class < SIZE_CLASSES; size_class++)
            end = score_list(search, &lists[i][size_class], vector.terms[i].weight, document, end);
    return take_best(search, touched, (size_t)(end - touched), own, found);
}
