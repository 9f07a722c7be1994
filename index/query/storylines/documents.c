#include "index/query/storylines/documents.h"

#include "index/query/match/text/title_key.h"
#include "index/query/parallel.h"
#include "index/query/storylines/features.h"

#include <math.h>

/* This is less than a day, so that the daily issues of a column are not taken for copies. */
#define COPY_REACH_MS (12 * HOUR_MS)

/* Most reports of an event lie within NEAR_REACH_MS of each other, even if they are dated without a
 * time. WIDE_REACH_MS is long enough to show what is usual. */
#define NEAR_REACH_MS (30 * HOUR_MS)
#define WIDE_REACH_MS (14 * DAY_MS)

/* The inverse document frequency assumes this many more documents, which lack the feature. Without
 * them, a few stories about one event would give no weight to the words that they share. */
#define UNSEEN_DOCUMENTS 300.0F

/* This is added to each document frequency, since small counts differ mostly by chance. */
#define FREQUENCY_SMOOTHING 3.0F

#define LEAD_WEIGHT 0.6F

/* How much weight a feature loses if it is as common on other days, and how much if one source uses
 * it day after day. */
#define TOPIC_DISCOUNT 0.3F
#define TEMPLATE_DISCOUNT 0.8F

enum {
    WORK_FEATURE = 40,
    /* A thread makes this many consecutive documents at a time. */
    TASK_DOCUMENTS = 512,
};

typedef struct {
    uint32_t documents;
    uint32_t term; /* set once it has two documents */
    /* The Boyer-Moore majority vote among the sources of its documents. */
    uint32_t leading_source;
    uint32_t surplus;
    bool asked_for; /* whether the selection's query or filter has it */
} FeatureUse;

typedef struct {
    const HitList *list;
    QueryContext *context;
    Documents *documents;
    uint32_t count;       /* the documents, with those of the background, which come first */
    uint32_t *first_hits; /* of each of them */
    CountTable features;  /* from a feature to its FeatureUse */
    uint32_t *numbers;    /* for each of HitList.features, its number in `features` */
} DocumentBuilder;

/* How many documents have each feature, among those within `reach` of a time that moves forward. */
typedef struct {
    int64_t reach;
    uint32_t begin;
    uint32_t end;
    uint32_t *frequencies; /* indexed by the feature's number */
} SlidingCounts;

static const ListedHit *first_hit(const DocumentBuilder *builder, uint32_t document)
{
    return BUFFER_ITEMS(&builder->list->hits, ListedHit) + builder->first_hits[document];
}

/* Adds documents for the list's hits from `begin` up to `end`. `of_hit` gets the document of each,
 * counted from the first that is added, unless it is NULL. */
static void join_copies(DocumentBuilder *builder, uint32_t begin, uint32_t end, uint32_t *of_hit)
{
    uint32_t earlier = builder->count;
    g_auto(CountTable) titles; /* from a title's key to one more than its latest document */
    count_table_init(&titles, sizeof(uint32_t));
    for (uint32_t i = begin; i < end; i++) {
        const ListedHit *hit = BUFFER_ITEMS(&builder->list->hits, ListedHit) + i;
        uint32_t title = count_table_add_integer(&titles, hit->title_key, builder->context);
        if (title == COUNT_TABLE_ABSENT || !query_context_spend(builder->context, WORK_STEP))
            return;
        uint32_t *latest = count_table_value(&titles, title);
        if (hit->title_key == TITLE_KEY_NONE || *latest == 0 ||
            hit->time - first_hit(builder, *latest - 1)->time > COPY_REACH_MS) {
            builder->first_hits[builder->count] = i;
            *latest = ++builder->count;
        }
        if (of_hit)
            of_hit[i - begin] = *latest - 1 - earlier;
    }
}

static void note_use(DocumentBuilder *builder, FeatureUse *use, uint32_t source)
{
    if (++use->documents == 2)
        use->term = builder->documents->term_count++;
    if (use->surplus == 0)
        use->leading_source = source;
    if (use->leading_source == source)
        use->surplus++;
    else
        use->surplus--;
}

static void number_features(DocumentBuilder *builder, const Selection *selection)
{
    CountTable *features = &builder->features;
    features_of_selection(selection, features, builder->context);
    for (uint32_t number = 0; number < features->count; number++)
        ((FeatureUse *)count_table_value(features, number))->asked_for = true;
    for (uint32_t document = 0; document < builder->count; document++) {
        const ListedHit *hit = first_hit(builder, document);
        if (!query_context_spend(builder->context, (size_t)hit->features * WORK_FEATURE))
            return;
        const uint32_t *hashes = hit_list_features(builder->list, hit);
        uint64_t keys[FEATURES_MAX];
        for (uint32_t i = 0; i < hit->features; i++)
            keys[i] = hashes[i];
        uint32_t *numbers = builder->numbers + hit->first_feature;
        if (!count_table_add_integers(features, keys, hit->features, numbers, builder->context))
            return;
        for (uint32_t i = 0; i < hit->features; i++)
            note_use(builder, count_table_value(features, numbers[i]), (uint32_t)hit->source);
    }
}

static void count_document(const DocumentBuilder *builder, SlidingCounts *counts, uint32_t document,
                           int change)
{
    const ListedHit *hit = first_hit(builder, document);
    for (uint32_t i = 0; i < hit->features; i++)
        counts->frequencies[builder->numbers[hit->first_feature + i]] += (uint32_t)change;
}

static void slide_to(const DocumentBuilder *builder, SlidingCounts *counts, int64_t time)
{
    while (counts->end < builder->count &&
           first_hit(builder, counts->end)->time <= time + counts->reach)
        count_document(builder, counts, counts->end++, 1);
    while (first_hit(builder, counts->begin)->time < time - counts->reach)
        count_document(builder, counts, counts->begin++, -1);
}

/* The weight of a feature that `frequency` of `all` documents have. */
static float weigh(const FeatureUse *use, bool in_title, float frequency, float all)
{
    float weight = logf((all + UNSEEN_DOCUMENTS) / (frequency + FREQUENCY_SMOOTHING));
    /* The power of 5/4 favours names over the common words of news. */
    weight *= sqrtf(sqrtf(weight));
    /* Most documents may share a word because it was asked for, or because it is in a dateline.
     * Neither says that they report one event. */
    float lacking = 1 - frequency / (all + FREQUENCY_SMOOTHING);
    if (use->asked_for || !in_title)
        weight *= lacking * lacking;
    return in_title ? weight : weight * LEAD_WEIGHT;
}

/* The share of a feature's weight that speaks for one event. A word that is as common on other days
 * names a topic. That discount falls with the square of the ratio, to spare the words of a long
 * crisis on the day that it breaks out. A word that one source uses on other days too is part of a
 * template. */
static float event_share(const FeatureUse *use, uint32_t number, const SlidingCounts *near,
                         const SlidingCounts *wide)
{
    float uses_near = (float)near->frequencies[number];
    float uses_elsewhere = (float)wide->frequencies[number] - uses_near;
    float documents_near = (float)(near->end - near->begin);
    float documents_elsewhere = (float)(wide->end - wide->begin) - documents_near;
    float expected = uses_elsewhere * documents_near / MAX(documents_elsewhere, documents_near);
    float steady =
        MIN(expected / uses_near, 1) * uses_elsewhere / (uses_elsewhere + FREQUENCY_SMOOTHING);
    float recurring = uses_elsewhere / (uses_elsewhere + uses_near + FREQUENCY_SMOOTHING);
    float by_one_source = use->leading_source ? (float)use->surplus / (float)use->documents : 0;
    return 1 - TOPIC_DISCOUNT * steady * steady - TEMPLATE_DISCOUNT * recurring * by_one_source;
}

/* `terms` has room for all of the hit's features. */
static TermVector make_vector(const DocumentBuilder *builder, const ListedHit *hit,
                              const SlidingCounts *near, const SlidingCounts *wide, Weighted *terms)
{
    uint32_t count = 0;
    float square = 0;
    for (uint32_t i = 0; i < hit->features; i++) {
        uint32_t number = builder->numbers[hit->first_feature + i];
        const FeatureUse *use = count_table_value(&builder->features, number);
        float frequency = (float)wide->frequencies[number];
        float weight =
            weigh(use, i < hit->title_features, frequency, (float)(wide->end - wide->begin));
        square += weight * weight;
        weight *= event_share(use, number, near, wide);
        if (frequency > 1 && weight > 0)
            weighted_insert(terms, &count, FEATURES_MAX, (Weighted){use->term, weight});
    }
    for (uint32_t i = 0; i < count; i++)
        terms[i].weight /= sqrtf(square);
    return (TermVector){terms, count};
}

typedef struct {
    const DocumentBuilder *builder;
    Arena *scratch;
    size_t task_documents;
    Weighted **rooms; /* for the vectors of each task */
} DocumentMaking;

/* One thread's windows. Its tasks come in order of time, so they only slide forward. */
typedef struct {
    SlidingCounts near;
    SlidingCounts wide;
} SlidingWindows;

static SlidingWindows *windows_of(Worker *worker, const DocumentMaking *making)
{
    if (!worker->state) {
        Arena *arena = worker->is_helper ? &worker->context->segment_arena : making->scratch;
        size_t features = making->builder->features.count;
        SlidingWindows windows = {
            {NEAR_REACH_MS, .frequencies = ARENA_ZEROS(arena, uint32_t, features)},
            {WIDE_REACH_MS, .frequencies = ARENA_ZEROS(arena, uint32_t, features)}};
        worker->state = arena_copy(arena, &windows, sizeof windows);
    }
    return worker->state;
}

/* The first hit of a document that is not of the background. */
static const ListedHit *shown_hit(const DocumentBuilder *builder, size_t document)
{
    return first_hit(builder, builder->count - builder->documents->count + (uint32_t)document);
}

static void make_some_documents(Worker *worker, size_t task, void *data)
{
    const DocumentMaking *making = data;
    const DocumentBuilder *builder = making->builder;
    SlidingWindows *windows = windows_of(worker, making);
    Weighted *room = making->rooms[task];
    size_t end = MIN((task + 1) * making->task_documents, builder->documents->count);
    for (size_t i = task * making->task_documents; i < end; i++) {
        const ListedHit *hit = shown_hit(builder, i);
        if (!query_context_spend(worker->context, (hit->features + (size_t)1) * WORK_FEATURE))
            return;
        slide_to(builder, &windows->near, hit->time);
        slide_to(builder, &windows->wide, hit->time);
        TermVector vector = make_vector(builder, hit, &windows->near, &windows->wide, room);
        builder->documents->items[i] = (StoryDocument){vector, hit->time, hit->source,
                                                       windows->near.end - windows->near.begin};
        room += vector.count;
    }
}

static void make_documents(const DocumentBuilder *builder, Arena *arena, Arena *scratch)
{
    size_t size = parallel_task_size(builder->context, TASK_DOCUMENTS);
    size_t tasks = (builder->documents->count + size - 1) / size;
    DocumentMaking making = {builder, scratch, size, ARENA_ARRAY(scratch, Weighted *, tasks)};
    for (size_t task = 0; task < tasks; task++) {
        size_t features = 0;
        for (size_t i = task * size; i < MIN((task + 1) * size, builder->documents->count); i++)
            features += shown_hit(builder, i)->features;
        making.rooms[task] = ARENA_ARRAY(arena, Weighted, features);
    }
    parallel_run(builder->context, &(ParallelLoop){tasks, make_some_documents, .data = &making});
}

bool documents_build(Documents *documents, const HitList *list, const Selection *selection,
                     Arena *arena, QueryContext *context)
{
    g_auto(Arena) scratch = {0};
    uint32_t hits = (uint32_t)BUFFER_COUNT(&list->hits, ListedHit);
    *documents = (Documents){.items = ARENA_ARRAY(arena, StoryDocument, hits),
                             .of_hit = ARENA_ARRAY(arena, uint32_t, hits)};
    DocumentBuilder builder = {.list = list,
                               .context = context,
                               .documents = documents,
                               .first_hits = ARENA_ARRAY(&scratch, uint32_t, hits),
                               .numbers = arena_take(&scratch, list->features.length)};
    if (!query_context_check(context))
        return false;
    count_table_init(&builder.features, sizeof(FeatureUse));
    while (documents->background < hits &&
           BUFFER_ITEMS(&list->hits, ListedHit)[documents->background].time < selection->range.from)
        documents->background++;
    join_copies(&builder, 0, documents->background, NULL);
    uint32_t earlier = builder.count;
    join_copies(&builder, documents->background, hits, documents->of_hit);
    documents->count = builder.count - earlier;
    number_features(&builder, selection);
    if (!context->failure)
        make_documents(&builder, arena, &scratch);
    count_table_clear(&builder.features);
    return !context->failure;
}
