#include "index/query/aggregate/ngrams/ngram_collector.h"

#include "index/query/aggregate/ngrams/ngram_counts.h"
#include "index/query/aggregate/ngrams/ngram_reader.h"
#include "index/text/analyser.h"

typedef struct {
    int64_t slot; /* when it starts; this means nothing while there are no counts */
    NgramCounts counts;

    /* The reader, the context and the key are for the story that is being read. */
    NgramReader reader;
    QueryContext *context;
    GString *key;
    size_t key_prefix; /* the length of the station and show with which each key starts */
} PartialNgrams;

static void count_ngram(Slice ngram, uint32_t count, void *partial)
{
    PartialNgrams *own = partial;
    GString *key = g_string_append_len(g_string_truncate(own->key, own->key_prefix), ngram.data,
                                       (gssize)ngram.length);
    ngram_counts_add(&own->counts, (Slice){key->str, key->len}, count, own->context);
}

static void init(void *partial, const void *words)
{
    PartialNgrams *own = partial;
    ngram_counts_init(&own->counts);
    ngram_reader_init(&own->reader, *(const unsigned *)words, count_ngram, own);
    own->key = g_string_new(NULL);
}

static void append_label(GString *key, const Segment *segment, uint32_t story, const char *name)
{
    Slice value = story_label(segment, story, slice_of(name));
    for (size_t i = 0; i < value.length; i++)
        g_string_append_c(key, g_ascii_iscntrl(value.data[i]) ? ' ' : value.data[i]);
    g_string_append_c(key, '\t');
}

/* Returns the story's position in its slot, and records which slot that is. */
static StoryPosition locate(PartialNgrams *own, const SegmentSelection *selected, uint32_t story)
{
    int64_t time = segment_time(selected->matcher.segment, story);
    own->slot = calendar_floor(time, NGRAM_SLOT_MS);
    return (StoryPosition){(uint32_t)(time - own->slot), selected->part, story};
}

static void count_story(PartialNgrams *own, Matcher *matcher)
{
    g_string_truncate(own->key, 0);
    append_label(own->key, matcher->segment, matcher->story, LABEL_SOURCE);
    append_label(own->key, matcher->segment, matcher->story, "industry");
    own->key_prefix = own->key->len;
    ngram_reader_read(&own->reader, matcher);
}

/* A table takes stories in order. If this segment starts before the last story counted, the counts
 * so far are set aside, and are merged back afterwards. */
static void collect(void *partial, SegmentSelection *selected)
{
    PartialNgrams *own = partial;
    own->context = selected->matcher.context;
    NgramCounts earlier;
    bool set_aside = false;
    FOR_EACH_STORY (selected, selected->hits, story) {
        StoryPosition position = locate(own, selected, story);
        if (!set_aside && !ngram_counts_accepts(&own->counts, position)) {
            earlier = own->counts;
            ngram_counts_init(&own->counts);
            set_aside = true;
        }
        count_story(own, segment_selection_read(selected, story));
        ngram_counts_end_story(&own->counts, position);
    }
    if (set_aside) {
        ngram_counts_merge(&own->counts, &earlier, own->context);
        ngram_counts_clear(&earlier);
    }
}

static void merge(void *partial, void *other, QueryContext *context)
{
    PartialNgrams *own = partial;
    const PartialNgrams *added = other;
    if (added->counts.keys.count == 0)
        return;
    own->slot = added->slot;
    ngram_counts_merge(&own->counts, &added->counts, context);
}

static Slice take_column(Slice *key)
{
    const char *tab = memchr(key->data, '\t', key->length);
    Slice column = {key->data, (size_t)(tab - key->data)};
    *key = (Slice){tab + 1, key->length - column.length - 1};
    return column;
}

static void finish(void *partial, void *answer, QueryContext *context)
{
    PartialNgrams *own = partial;
    NgramOutput *output = answer;
    for (uint32_t i = 0; !output->done && i < own->counts.keys.count; i++) {
        NgramRow row = {.time = own->slot,
                        .ngram = count_table_text(&own->counts.keys, i),
                        .count = *ngram_counts_at(&own->counts, i)};
        row.station = take_column(&row.ngram);
        row.show = take_column(&row.ngram);
        output->done =
            !query_context_spend(context, WORK_STEP) || !output->visit(&row, output->data);
    }
    ngram_counts_empty(&own->counts);
}

static void clear(void *partial)
{
    PartialNgrams *own = partial;
    ngram_counts_clear(&own->counts);
    ngram_reader_clear(&own->reader);
    g_string_free(own->key, true);
}

const Collector ngram_collector = {sizeof(PartialNgrams), init, collect, merge, finish, clear};
