#include "index/query/storylines/documents.h"

#include "index/query/match/text/title_key.h"
#include "index/query/storylines/features.h"
#include "index/query/support/count_table.h"

#include <math.h>

enum {
    WORK_FEATURE = 40
};

typedef struct {
    uint32_t documents;
    uint32_t term; /* its number, if several documents have it */
    float title_weight;
    float lead_weight;
    uint32_t days;
    int32_t last_day;
} FeatureCount;

typedef struct {
    const HitList *list;
    QueryContext *context;
    Documents *documents;
    uint32_t *first_hits; /* of each document */
    CountTable features;  /* from a feature to its FeatureCount */
    uint32_t *numbers;    /* for each of HitList.features, its number in `features` */
    uint32_t days;
} DocumentBuilder;

static const ListedHit *first_hit(const DocumentBuilder *builder, uint32_t document)
{
    return BUFFER_ITEMS(&builder->list->hits, ListedHit) + builder->first_hits[document];
}

static void join_copies(DocumentBuilder *builder)
{
    Documents *documents = builder->documents;
    g_auto(CountTable) titles; /* from a title's key to one more than its latest document */
    count_table_init(&titles, sizeof(uint32_t));
    for (uint32_t i = 0; i < BUFFER_COUNT(&builder->list->hits, ListedHit); i++) {
        const ListedHit *hit = BUFFER_ITEMS(&builder->list->hits, ListedHit) + i;
        uint32_t title = count_table_add_integer(&titles, hit->title_key, builder->context);
        if (title == COUNT_TABLE_ABSENT || !query_context_spend(builder->context, WORK_STEP))
            return;
        uint32_t *latest = count_table_value(&titles, title);
        if (hit->title_key == TITLE_KEY_NONE || *latest == 0 ||
            hit->time - first_hit(builder, *latest - 1)->time >= DAY_MS) {
            builder->first_hits[documents->count] = i;
            *latest = ++documents->count;
        }
        documents->of_hit[i] = *latest - 1;
    }
}

static void count_features(DocumentBuilder *builder)
{
    int32_t last_day = 0;
    for (uint32_t document = 0; document < builder->documents->count; document++) {
        const ListedHit *hit = first_hit(builder, document);
        const uint32_t *hashes = hit_list_features(builder->list, hit);
        int32_t day = (int32_t)((hit->time - first_hit(builder, 0)->time) / DAY_MS) + 1;
        builder->days += day != last_day;
        last_day = day;
        for (uint32_t i = 0; i < hit->features; i++) {
            uint32_t number =
                count_table_add_integer(&builder->features, hashes[i], builder->context);
            if (number == COUNT_TABLE_ABSENT)
                return;
            builder->numbers[hit->first_feature + i] = number;
            FeatureCount *count = count_table_value(&builder->features, number);
            count->documents++;
            count->days += count->last_day != day;
            count->last_day = day;
        }
        if (!query_context_spend(builder->context, (size_t)hit->features * WORK_FEATURE))
            return;
    }
}

static void weigh_features(DocumentBuilder *builder)
{
    float all = (float)builder->documents->count;
    for (uint32_t number = 0; number < builder->features.count; number++) {
        FeatureCount *count = count_table_value(&builder->features, number);
        float frequency = (float)count->documents;
        float rarity = logf((all + (float)300) / (frequency + (float)3));
        rarity = powf(rarity, (float)1);
        rarity *= 1 - (float)0 * (float)(count->days - 1) / (float)MAX(builder->days, 7);
        float without = 1 - frequency / (all + (float)5);
        count->title_weight = rarity;
        count->lead_weight = rarity * (float)0.5 * without * without;
        if (count->documents > 1)
            count->term = builder->documents->term_count++;
    }
}

static TermVector make_vector(const DocumentBuilder *builder, const ListedHit *hit, Arena *arena)
{
    TermWeight terms[FEATURES_MAX];
    uint32_t shared = 0;
    float square = 0;
    for (uint32_t i = 0; i < hit->features; i++) {
        const FeatureCount *count =
            count_table_value(&builder->features, builder->numbers[hit->first_feature + i]);
        float weight = i < hit->title_features ? count->title_weight : count->lead_weight;
        square += weight * weight;
        if (count->documents > 1)
            term_weights_insert(terms, &shared, FEATURES_MAX, (TermWeight){count->term, weight});
    }
    for (uint32_t i = 0; i < shared; i++)
        terms[i].weight /= sqrtf(square);
    return (TermVector){arena_copy(arena, terms, shared * sizeof *terms), shared};
}

bool documents_build(Documents *documents, const HitList *list, Arena *arena, QueryContext *context)
{
    g_auto(Arena) scratch = {0};
    size_t hits = BUFFER_COUNT(&list->hits, ListedHit);
    *documents = (Documents){.items = ARENA_ARRAY(arena, StoryDocument, hits),
                             .of_hit = ARENA_ARRAY(arena, uint32_t, hits)};
    DocumentBuilder builder = {.list = list,
                               .context = context,
                               .documents = documents,
                               .first_hits = ARENA_ARRAY(&scratch, uint32_t, hits),
                               .numbers = arena_take(&scratch, list->features.length)};
    if (!query_context_check(context))
        return false;
    count_table_init(&builder.features, sizeof(FeatureCount));
    join_copies(&builder);
    count_features(&builder);
    weigh_features(&builder);
    for (uint32_t i = 0; i < documents->count; i++) {
        const ListedHit *hit = first_hit(&builder, i);
        if (!query_context_spend(context, (size_t)hit->features * WORK_FEATURE))
            break;
        documents->items[i] =
            (StoryDocument){make_vector(&builder, hit, arena), hit->time, hit->source};
    }
    count_table_clear(&builder.features);
    return !context->failure;
}
