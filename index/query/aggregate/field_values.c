#include "index/query/aggregate/field_values.h"

#include "index/query/match/fields.h"
#include "index/query/remote/codec.h"
#include "index/text/analyser.h"

/* What a value costs beside its two texts: its FieldValue, its places in the table and in the
 * ranking, and malloc's overhead. */
enum {
    VALUE_OVERHEAD_BYTES = 160
};

void field_values_visit(SegmentSelection *selected, Slice field, ValueVisitor visit, void *data)
{
    Matcher *matcher = &selected->matcher;
    const Segment *segment = matcher->segment;
    matcher_prepare(matcher);
    uint64_t *labelled = ARENA_ZEROS(matcher->arena, uint64_t, bitmap_words(matcher->stories));
    uint32_t *stories = ARENA_ARRAY(matcher->arena, uint32_t, matcher->stories + POSTINGS_SURPLUS);
    TermRange terms = field_terms(segment, field);
    for (uint32_t term = terms.begin; term < terms.end; term++) {
        Postings postings = dictionary_postings(segment, term);
        if (!query_context_spend(matcher->context, (postings.count + (size_t)1) * WORK_STEP))
            return;
        Slice form = form_spelling(&matcher->forms, dictionary_form(segment, term, 0));
        ValueStories value = {analyser_label_of(dictionary_text(segment, term)).value,
                              analyser_label_of(form).value, stories,
                              postings_list(&postings, stories)};
        bitmap_set_all(labelled, stories, value.count);
        visit(selected, &value, data);
    }
    ValueStories none = {slice_of(""), slice_of(""), stories, 0};
    StorySet unlabelled = {boolean_not(matcher, labelled), matcher->stories};
    FOR_EACH_STORY (selected, unlabelled, story) {
        stories[none.count++] = story;
    }
    visit(selected, &none, data);
}

typedef struct {
    Slice field;
    GHashTable *values; /* from a term to its FieldValue */
    Reservation reservation;
} PartialValues;

static void value_free(gpointer data)
{
    FieldValue *value = data;
    g_free(value->term);
    g_free(value->spelling);
    g_free(value);
}

static void init(void *partial, const void *field)
{
    *(PartialValues *)partial = (PartialValues){
        slice_of(field), g_hash_table_new_full(g_str_hash, g_str_equal, NULL, value_free), {0}};
}

/* Finds or adds the value, and notes how the snapshot's part number `part` spells it. */
static FieldValue *find_value(PartialValues *own, Slice term, Slice spelling, uint32_t part)
{
    g_autofree char *key = g_strndup(term.data, term.length);
    FieldValue *value = g_hash_table_lookup(own->values, key);
    if (!value) {
        reservation_grow(&own->reservation, own->reservation.bytes + VALUE_OVERHEAD_BYTES +
                                                term.length + spelling.length);
        value = g_new0(FieldValue, 1);
        value->term = g_steal_pointer(&key);
        g_hash_table_insert(own->values, value->term, value);
    }
    if (!value->spelling || part < value->spelled_by) {
        g_free(value->spelling);
        value->spelling = g_strstrip(g_strndup(spelling.data, spelling.length));
        value->spelled_by = part;
    }
    return value;
}

static void count_value(SegmentSelection *selected, const ValueStories *found, void *partial)
{
    FieldValue *value = find_value(partial, found->term, found->spelling, selected->part);
    for (size_t i = 0; i < found->count; i++) {
        value->hits += segment_selection_weight_in(selected, selected->hits, found->stories[i]);
        value->total += segment_selection_weight_in(selected, selected->total, found->stories[i]);
    }
}

static void collect(void *partial, SegmentSelection *selected)
{
    field_values_visit(selected, ((PartialValues *)partial)->field, count_value, partial);
}

static void merge(void *partial, void *other, G_GNUC_UNUSED QueryContext *context)
{
    GHashTableIter values;
    gpointer next = NULL;
    g_hash_table_iter_init(&values, ((PartialValues *)other)->values);
    while (g_hash_table_iter_next(&values, NULL, &next)) {
        const FieldValue *added = next;
        FieldValue *value = find_value(partial, slice_of(added->term), slice_of(added->spelling),
                                       added->spelled_by);
        value->hits += added->hits;
        value->total += added->total;
    }
}

static int compare_values(gconstpointer a, gconstpointer b)
{
    const FieldValue *left = *(FieldValue *const *)a;
    const FieldValue *right = *(FieldValue *const *)b;
    if (left->hits != right->hits)
        return left->hits > right->hits ? -1 : 1;
    if (left->total != right->total)
        return left->total > right->total ? -1 : 1;
    return strcmp(left->term, right->term);
}

void field_values_rank(GPtrArray *values)
{
    g_ptr_array_sort(values, compare_values);
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    GPtrArray *ranked = g_ptr_array_new_with_free_func(value_free);
    GHashTableIter values;
    gpointer next = NULL;
    g_hash_table_iter_init(&values, ((PartialValues *)partial)->values);
    while (g_hash_table_iter_next(&values, NULL, &next)) {
        const FieldValue *value = next;
        if (value->hits > 0 || value->total > 0) {
            g_hash_table_iter_steal(&values);
            g_ptr_array_add(ranked, next);
        }
    }
    field_values_rank(ranked);
    *(GPtrArray **)answer = ranked;
}

static void clear(void *partial)
{
    PartialValues *own = partial;
    g_hash_table_unref(own->values);
    reservation_clear(&own->reservation);
}

const Collector field_value_collector = {
    sizeof(PartialValues), init, collect, merge, finish, clear};

static void write_parameters(const void *field, Buffer *request)
{
    bytes_put_text(request, field);
}

static void read_parameters(Aggregation *aggregation, ByteReader *request, ParameterMemory *memory)
{
    aggregation->parameters = arena_text(&memory->arena, bytes_take_slice(request)).data;
    aggregation->mode = SELECT_TOTALS;
}

static void write_partial(const void *partial, Buffer *reply)
{
    GHashTable *all = ((const PartialValues *)partial)->values;
    bytes_put_number(reply, g_hash_table_size(all));
    GHashTableIter values;
    g_hash_table_iter_init(&values, all);
    for (gpointer next = NULL; g_hash_table_iter_next(&values, NULL, &next);) {
        const FieldValue *value = next;
        bytes_put_text(reply, value->term);
        bytes_put_text(reply, value->spelling);
        bytes_put_number(reply, value->hits);
        bytes_put_number(reply, value->total);
    }
}

/* The first shard that has a value gives its spelling. */
static void add_partial(void *partial, ByteReader *reply, QueryContext *context)
{
    for (size_t left = bytes_take_length(reply); left && query_context_spend(context, WORK_STEP);
         left--) {
        Slice term = bytes_take_slice(reply);
        g_autofree char *spelling = bytes_take_text(reply);
        FieldValue *value = find_value(partial, term, slice_of(spelling ? spelling : ""), 0);
        reply->failed |= __builtin_add_overflow(value->hits, bytes_take_sum(reply), &value->hits);
        reply->failed |= __builtin_add_overflow(value->total, bytes_take_sum(reply), &value->total);
    }
}

const CollectorCodec field_value_codec = {&field_value_collector, write_parameters, read_parameters,
                                          write_partial, add_partial};
