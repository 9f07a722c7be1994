#include "index/query/storylines/centroids.h"

#include <math.h>

enum {
    /* The lighter terms add little to any similarity. */
    CENTROID_TERMS_MAX = 64,
    WORK_DOCUMENT = 300,
};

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

void clusters_clear(Clusters *clusters)
{
    arena_clear(&clusters->vectors);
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

static void keep_vector(Clusters *clusters, TermVector *vector)
{
    vector->terms = arena_copy(&clusters->vectors, vector->terms, vector->count * sizeof(Weighted));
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

static Centroid sum_up(Clusters *clusters, const uint32_t *members, uint32_t size)
{
    const StoryDocument *documents = clusters->documents->items;
    Centroid centroid = centroid_of_document(&documents[members[size / 2]]);
    if (size == 1)
        return centroid;
    float square = 0;
    for (uint32_t i = 0; i < size; i++) {
        square += add_to_sums(clusters->sums, documents[members[i]].vector);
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
            float *sum = &clusters->sums[term->number];
            if (*sum > 0)
                weighted_insert(terms, &count, CENTROID_TERMS_MAX,
                                (Weighted){term->number, *sum / centroid.length});
            *sum = 0;
        }
    }
    centroid.vector = (TermVector){terms, count};
    keep_vector(clusters, &centroid.vector);
    return centroid;
}

static void form_cluster(Clusters *clusters, const uint32_t *members, uint32_t size)
{
    uint32_t middle = members[size / 2];
    clusters->centroids[middle] = sum_up(clusters, members, size);
    for (uint32_t i = 0; i < size; i++)
        clusters->cluster_of[members[i]] = middle;
}

void clusters_update(Clusters *clusters, const bool *changed, QueryContext *context)
{
    uint32_t count = clusters->documents->count;
    g_auto(Arena) scratch = {0};
    /* This is a counting sort of the documents by cluster, with the lone ones last. */
    uint32_t *ends = ARENA_ZEROS(&scratch, uint32_t, count + 2);
    uint32_t *members = ARENA_ARRAY(&scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        ends[MIN(clusters->cluster_of[i], count) + 1]++;
    for (uint32_t i = 0; i < count; i++)
        ends[i + 1] += ends[i];
    for (uint32_t i = 0; i < count; i++) {
        members[ends[MIN(clusters->cluster_of[i], count)]++] = i;
        if (!changed || changed[clusters->cluster_of[i]])
            clusters->centroids[i].size = 0;
    }

    Arena old_vectors = clusters->vectors;
    clusters->vectors = (Arena){0};
    for (uint32_t cluster = 0, begin = 0; cluster < count; begin = ends[cluster++]) {
        uint32_t size = ends[cluster] - begin;
        if (!query_context_spend(context, (size_t)size * WORK_DOCUMENT))
            break;
        if (size > 0 && (!changed || changed[cluster]))
            form_cluster(clusters, members + begin, size);
        else if (size > 1)
            keep_vector(clusters, &clusters->centroids[cluster].vector);
    }
    for (uint32_t lone = count > 0 ? ends[count - 1] : 0; lone < count; lone++)
        form_cluster(clusters, members + lone, 1);
    arena_clear(&old_vectors);
}
