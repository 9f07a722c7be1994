/* A series for each value of a field. One pass ranks the values, and a second counts the leaders by
 * bucket, so that thousands of sources need not each have a series. */
#include "index/limits.h"
#include "index/query/aggregate/series_layout.h"
#include "index/query/match/fields.h"
#include "index/text/analyser.h"

typedef struct {
    char *term; /* empty for the stories without the field */
    char *spelling;
    int64_t hits;
    int64_t total;
    Series *series; /* borrowed; only leaders have one */
} Value;

typedef struct {
    const SeriesLayout *layout;
    Slice field;
    GHashTable *by_term;
    GPtrArray *values;
    bool ranked;
} Split;

static void value_free(gpointer data)
{
    Value *value = data;
    g_free(value->term);
    g_free(value->spelling);
    g_free(value);
}

static Value *find_value(Split *split, Slice term, Slice spelling)
{
    g_autofree char *key = g_strndup(term.data, term.length);
    Value *value = g_hash_table_lookup(split->by_term, key);
    if (!value) {
        value = g_new0(Value, 1);
        value->term = g_steal_pointer(&key);
        value->spelling = g_strstrip(g_strndup(spelling.data, spelling.length));
        g_hash_table_insert(split->by_term, value->term, value);
        g_ptr_array_add(split->values, value);
    }
    return value;
}

static bool set_holds(StorySet set, uint32_t story)
{
    return set.bound > 0 && (!set.bits || bitmap_get(set.bits, story));
}

static void add_story(const Split *split, SegmentSelection *selected, Value *value, uint32_t story)
{
    if (story < selected->range.begin || story >= selected->range.end)
        return;
    int64_t weight = segment_selection_weight(selected, story);
    int64_t hits = set_holds(selected->hits, story) ? weight : 0;
    int64_t total = set_holds(selected->total, story) ? weight : 0;
    if (!split->ranked) {
        value->hits += hits;
        value->total += total;
    }
    Series *series = value->series;
    if (!series || hits + total == 0)
        return;
    const Buckets *buckets = &split->layout->buckets;
    size_t bucket = buckets_find(buckets, segment_time(selected->matcher.segment, story));
    if (bucket == buckets->count)
        return;
    series->hits[bucket] += hits;
    series->total[bucket] += total;
    if (series->tone && hits > 0)
        tone_sum_add(&series->tone[bucket], segment_selection_tone(selected, story));
}

static void add_segment(SegmentSelection *selected, void *data)
{
    Split *split = data;
    Matcher *matcher = &selected->matcher;
    const Segment *segment = matcher->segment;
    matcher_prepare(matcher);
    uint64_t *labelled = ARENA_ZEROS(matcher->arena, uint64_t, bitmap_words(matcher->stories));
    uint32_t *stories = ARENA_ARRAY(matcher->arena, uint32_t, matcher->stories + POSTINGS_SURPLUS);
    TermRange terms = field_values(segment, split->field);
    for (uint32_t term = terms.begin; term < terms.end; term++) {
        Postings postings = dictionary_postings(segment, term);
        if (!query_context_spend(matcher->context, (postings.count + (size_t)1) * WORK_STEP))
            return;
        Slice form = form_spelling(&matcher->forms, dictionary_form(segment, term, 0));
        Value *value = find_value(split, analyser_label_of(dictionary_text(segment, term)).value,
                                  analyser_label_of(form).value);
        for (size_t i = 0, count = postings_list(&postings, stories); i < count; i++) {
            bitmap_set(labelled, stories[i]);
            add_story(split, selected, value, stories[i]);
        }
    }
    Value *none = find_value(split, slice_of(""), slice_of(""));
    StorySet unlabelled = {boolean_not(matcher, labelled), matcher->stories};
    FOR_EACH_STORY (selected, unlabelled, story) {
        add_story(split, selected, none, story);
    }
}

static int compare_values(gconstpointer a, gconstpointer b)
{
    const Value *left = *(Value *const *)a;
    const Value *right = *(Value *const *)b;
    if (left->hits != right->hits)
        return left->hits > right->hits ? -1 : 1;
    if (left->total != right->total)
        return left->total > right->total ? -1 : 1;
    return strcmp(left->term, right->term);
}

/* Sorts the values, and returns how many have stories. */
static size_t rank_values(Split *split)
{
    g_ptr_array_sort(split->values, compare_values);
    split->ranked = true;
    size_t count = 0;
    for (guint i = 0; i < split->values->len; i++) {
        const Value *value = split->values->pdata[i];
        count += value->hits > 0 || value->total > 0;
    }
    return count;
}

static void count_leaders(Split *split, QueryContext *context, const Snapshot *snapshot,
                          size_t leaders, GPtrArray *all)
{
    const SeriesLayout *layout = split->layout;
    if (leaders * layout->buckets.count > LIMIT_BUCKETS) {
        query_context_fail(context, ERROR_USAGE,
                           "%zu values of %zu buckets each make more than %d rows; "
                           "use larger buckets, a shorter range or fewer values",
                           leaders, layout->buckets.count, LIMIT_BUCKETS);
        return;
    }
    for (size_t i = 0; i < leaders; i++) {
        Value *value = split->values->pdata[i];
        value->series = series_layout_new_series(layout);
        value->series->value = g_steal_pointer(&value->spelling);
        g_ptr_array_add(all, value->series);
    }
    selected_each(context, snapshot, &layout->selection, SELECT_TOTALS, add_segment, split);
    for (guint i = 0; i < all->len; i++)
        series_layout_finish_series(layout, all->pdata[i]);
}

GPtrArray *series_split(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                        const SeriesOptions *options, const char *field, size_t limit,
                        size_t *values, GError **error)
{
    g_auto(SeriesLayout) layout;
    g_autofree char *valid = g_utf8_make_valid(field, -1);
    g_autofree char *name = g_utf8_strdown(valid, -1);
    g_autoptr(GHashTable) by_term = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(value_free);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)series_free);
    Split split = {&layout, slice_of(name), by_term, found, false};

    field_check(context, snapshot, split.field);
    if (series_layout_init(&layout, context, snapshot, selection, options) &&
        selected_each(context, snapshot, selection, SELECT_TOTALS, add_segment, &split)) {
        size_t count = rank_values(&split);
        if (values)
            *values = count;
        count_leaders(&split, context, snapshot, limit ? MIN(limit, count) : count, all);
    }
    return query_context_finish(context, error) ? g_steal_pointer(&all) : NULL;
}
