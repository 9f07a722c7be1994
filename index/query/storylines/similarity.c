#include "index/query/storylines/similarity.h"

#include <math.h>
#include <stdlib.h>

/* One shared word is often chance, so this much of the strongest is not counted. */
#define STRONGEST_TERM_DISCOUNT 0.4F

/* A source seldom reports an event twice, but it does reuse its own wording. */
#define SAME_SOURCE_FACTOR 0.85F

/* Similarity is whole up to a day apart, halved HALVING_DAYS later, and 0 past DAYS_APART_MAX. */
#define HALVING_DAYS 2.5F
#define DAYS_APART_MAX 7.0F

/* The doubt about a match between lone stories that have ORDINARY_CROWD contemporaries. It grows
 * with their number up to LARGEST_CROWD, as more stories offer more matches by chance. */
#define CHANCE_DOUBT 2.5F
#define FEWEST_CONTEMPORARIES 10.0F
#define ORDINARY_CROWD 500.0F
#define LARGEST_CROWD 1500.0F

/* A cluster with this many documents a day is a burst, which has half the doubt. On a feed with
 * more than BUSY_CROWD contemporaries, a mere topic has as many, so a burst needs more. */
#define BURST_RATE 8.0F
#define BUSY_CROWD 2000.0F

/* The doubt about a match between two very large clusters. */
#define TOPIC_DOUBT 1.8F

static float closeness_in_time(const Centroid *a, const Centroid *b)
{
    float days = (float)llabs(a->time - b->time) / DAY_MS;
    float late = MAX(days - 1, 0) / HALVING_DAYS;
    return days <= DAYS_APART_MAX ? 1 / (1 + late * late) : 0;
}

/* A story that loosely fits a burst of reports probably is one of them. The same fit with a few
 * stories on a thin feed usually means a common topic. */
static float chance_doubt(const Centroid *a, const Centroid *b)
{
    float crowd = (float)MAX(a->contemporaries, b->contemporaries);
    float burst = MAX(a->rate, b->rate) / BURST_RATE / sqrtf(MAX(crowd / BUSY_CROWD, 1));
    float crowding = cbrtf(MIN(crowd + FEWEST_CONTEMPORARIES, LARGEST_CROWD) / ORDINARY_CROWD);
    return CHANCE_DOUBT * crowding / (1 + burst * burst * sqrtf(burst));
}

/* The rare words of many stories cancel out in a centroid. That raises the cosine of two large
 * clusters, even if they have only a topic in common. */
static float topic_doubt(const Centroid *a, const Centroid *b)
{
    return TOPIC_DOUBT * (1 - 1 / sqrtf((float)MIN(a->size, b->size)));
}

float similarity_of(DotProduct cosine, const Centroid *a, const Centroid *b)
{
    float similarity = cosine.sum - STRONGEST_TERM_DISCOUNT * cosine.largest;
    if (a->source && a->source == b->source)
        similarity *= SAME_SOURCE_FACTOR;
    return similarity * closeness_in_time(a, b) / (1 + chance_doubt(a, b) + topic_doubt(a, b));
}
