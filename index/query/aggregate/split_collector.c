#include "index/query/aggregate/split_collector.h"

#include "index/limits.h"

typedef struct {
    const Split *split;
    GHashTable *series;  /* from a value's term to its unfinished Series */
    const int8_t *tones; /* by story, in the segment that is being collected */
} PartialSplit;

static void init(void *partial, const void *parameters)
{
    const Split *split = parameters;
    GHashTable *series = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < split->count; i++)
        g_hash_table_insert(series, split->values[i]->term,
                            series_layout_new_series(split->layout));
    *(PartialSplit *)partial = (PartialSplit){split, series, NULL};
}

static void add_story(SegmentSelection *selected, const PartialSplit *partial, uint32_t story,
                      Series *series)
{
    const Buckets *buckets = &partial->split->layout->buckets;
    int64_t hits = segment_selection_weight_in(selected, selected->hits, story);
    int64_t total = segment_selection_weight_in(selected, selected->total, story);
    if (hits + total == 0)
        return;
    size_t bucket = buckets_find(buckets, segment_time(selected->matcher.segment, story));
    if (bucket == buckets->count)
        return;
    series->hits[bucket] += hits;
    series->total[bucket] += total;
    if (series->tone && hits > 0)
        tone_sum_add(&series->tone[bucket], partial->tones[story]);
}

static void add_value(SegmentSelection *selected, const ValueStories *value, void *partial)
{
    const PartialSplit *own = partial;
    g_autofree char *term = g_strndup(value->term.data, value->term.length);
    Series *series = g_hash_table_lookup(own->series, term);
    for (size_t i = 0; series && i < value->count; i++)
        add_story(selected, own, value->stories[i], series);
}

static void collect(void *partial, SegmentSelection *selected)
{
    PartialSplit *own = partial;
    own->tones = own->split->layout->tone ? segment_selection_tones(selected) : NULL;
    if (!selected->matcher.context->failure)
        field_values_visit(selected, own->split->field, add_value, partial);
}

static void merge(void *partial, void *other, G_GNUC_UNUSED QueryContext *context)
{
    const PartialSplit *own = partial;
    const PartialSplit *added = other;
    for (size_t i = 0; i < own->split->count; i++) {
        const char *term = own->split->values[i]->term;
        series_layout_merge_series(own->split->layout, g_hash_table_lookup(own->series, term),
                                   g_hash_table_lookup(added->series, term));
    }
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    const PartialSplit *own = partial;
    for (size_t i = 0; i < own->split->count; i++) {
        const FieldValue *value = own->split->values[i];
        Series *series = g_hash_table_lookup(own->series, value->term);
        series_layout_finish_series(own->split->layout, series);
        series->value = g_strdup(value->spelling);
        g_ptr_array_add(answer, series);
    }
    g_hash_table_remove_all(own->series);
}

static void clear(void *partial)
{
    const PartialSplit *own = partial;
    GHashTableIter all;
    g_hash_table_iter_init(&all, own->series);
    for (void *series = NULL; g_hash_table_iter_next(&all, NULL, &series);)
        series_layout_drop_series(own->split->layout, series);
    g_hash_table_unref(own->series);
}

const Collector split_collector = {sizeof(PartialSplit), init, collect, merge, finish, clear};

static void write_parameters(const void *parameters, Buffer *request)
{
    const Split *split = parameters;
    series_layout_write(split->layout, request);
    bytes_put_slice(request, split->field);
    bytes_put_number(request, (int64_t)split->count);
    for (size_t i = 0; i < split->count; i++)
        bytes_put_text(request, split->values[i]->term);
}

static void read_parameters(Aggregation *aggregation, ByteReader *request, ParameterMemory *memory)
{
    Split *split = ARENA_ZEROS(&memory->arena, Split, 1);
    split->layout = series_layout_read(request, aggregation, memory);
    split->field = bytes_take_slice(request);
    split->count = bytes_take_length(request);
    request->failed |= split->count * split->layout->buckets.count > LIMIT_BUCKETS;
    const FieldValue **values = ARENA_ARRAY(&memory->arena, const FieldValue *, split->count);
    for (size_t i = 0; i < split->count && !request->failed; i++) {
        FieldValue *value = ARENA_ZEROS(&memory->arena, FieldValue, 1);
        value->term = (char *)arena_text(&memory->arena, bytes_take_slice(request)).data;
        /* No value may come twice. */
        request->failed |=
            count_table_add_text(&memory->texts, slice_of(value->term), memory->context) != i;
        values[i] = value;
    }
    split->values = values;
    aggregation->parameters = split;
    aggregation->mode = SELECT_TOTALS;
}

static Series *series_at(const PartialSplit *partial, size_t value)
{
    return g_hash_table_lookup(partial->series, partial->split->values[value]->term);
}

static void write_partial(const void *partial, Buffer *reply)
{
    const PartialSplit *own = partial;
    for (size_t i = 0; i < own->split->count; i++)
        series_layout_write_series(own->split->layout, series_at(own, i), reply);
}

static void add_partial(void *partial, ByteReader *reply, G_GNUC_UNUSED QueryContext *context)
{
    const PartialSplit *own = partial;
    for (size_t i = 0; i < own->split->count; i++)
        series_layout_add_series(own->split->layout, series_at(own, i), reply);
}

const CollectorCodec split_codec = {&split_collector, write_parameters, read_parameters,
                                    write_partial, add_partial};
