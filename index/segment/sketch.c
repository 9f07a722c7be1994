#include "index/segment/sketch.h"

#include "base/url.h"
#include "index/text/analyser.h"
#include "index/text/markup.h"

#include <pthread.h>
#include <xxhash.h>

enum {
    /* The start of a text is enough to recognise it, and bounds the time that a sample takes. */
    SAMPLED_BYTES = 8 << 10
};

static uint64_t hash_or_zero(Slice text)
{
    return text.length ? XXH3_64bits(text.data, text.length) | 1 : 0;
}

static Slice source_of(const Record *record)
{
    for (size_t i = 0; i < record->label_count; i++) {
        if (slice_equal(record->labels[i].name, slice_of(LABEL_SOURCE)))
            return record->labels[i].value;
    }
    return slice_of("");
}

Sketch sketch_of(const Record *record)
{
    g_auto(Buffer) scratch = {0};
    return (Sketch){
        .url = hash_or_zero(url_page(record->url, &scratch)),
        .host = source_of(record).length ? 0 : hash_or_zero(url_host(record->url)),
        .title = hash_or_zero(record->title),
        .body = hash_or_zero(record->body),
    };
}

static void add_feature(SketchSample *sample, uint64_t feature)
{
    uint32_t hash = (uint32_t)feature | 1;
    for (size_t i = 0; i < SKETCH_SAMPLE_SIZE && sample->hashes[i] != hash; i++) {
        uint32_t *place = &sample->hashes[i];
        if (*place && *place < hash)
            continue;
        memmove(place + 1, place, (SKETCH_SAMPLE_SIZE - 1 - i) * sizeof *place);
        *place = hash;
        return;
    }
}

/* The features are words, or with `pairs` consecutive words. One character of an unspaced script
 * says too little, so it is always paired with the token before it. */
static SketchSample sample_of(Slice text, bool pairs)
{
    SketchSample sample = {0};
    if (text.length > SAMPLED_BYTES)
        text.length =
            (size_t)(g_utf8_find_prev_char(text.data, text.data + SAMPLED_BYTES) - text.data);
    g_autoptr(GArray) pieces = analyser_split(text);
    g_autoptr(GString) term = g_string_new(NULL);
    uint64_t previous = 0;
    for (size_t i = 0; i < pieces->len; i++) {
        Slice piece = g_array_index(pieces, Slice, i);
        uint8_t flags = analyser_flags(piece);
        if (!(flags & FORM_TOKEN))
            continue;
        analyser_fold(piece, g_string_truncate(term, 0));
        uint64_t hash = XXH3_64bits(term->str, term->len);
        bool paired = pairs || flags & FORM_CHARACTER;
        add_feature(&sample, paired ? XXH3_64bits_withSeed(&hash, sizeof hash, previous) : hash);
        previous = hash;
    }
    return sample;
}

void sketch_add_samples(Sketch *sketch, const Record *record)
{
    Slice title = {record->title.data, markup_title_length(record->title, source_of(record))};
    sketch->title_words = sample_of(title, false);
    sketch->body_pairs = sample_of(record->body, true);
}

/* A full sample says nothing about hashes above its last, so the counts stop there. */
static uint32_t known_up_to(const SketchSample *sample)
{
    return sample->hashes[SKETCH_SAMPLE_SIZE - 1] ?: UINT32_MAX;
}

static unsigned count_up_to(const SketchSample *sample, uint32_t bound)
{
    unsigned count = 0;
    while (count < SKETCH_SAMPLE_SIZE && sample->hashes[count] && sample->hashes[count] <= bound)
        count++;
    return count;
}

SketchOverlap sketch_overlap(const SketchSample *a, const SketchSample *b)
{
    uint32_t bound = MIN(known_up_to(a), known_up_to(b));
    unsigned in_a = count_up_to(a, bound);
    unsigned in_b = count_up_to(b, bound);
    SketchOverlap overlap = {.smaller = MIN(in_a, in_b)};
    for (unsigned i = 0, j = 0; i < in_a && j < in_b;) {
        uint32_t first = a->hashes[i];
        uint32_t second = b->hashes[j];
        overlap.shared += first == second;
        i += first <= second;
        j += second <= first;
    }
    return overlap;
}

static void add_day_name(GHashTable *hashes, const char *context, const char *name)
{
    g_autofree char *text = g_strconcat(context, name, NULL);
    SketchSample whole = sample_of(slice_of(text), false);
    SketchSample start = sample_of(slice_of(context), false);
    for (unsigned i = 0; i < count_up_to(&whole, UINT32_MAX); i++) {
        if (whole.hashes[i] != start.hashes[0])
            g_hash_table_add(hashes, GUINT_TO_POINTER(whole.hashes[i]));
    }
}

/* The set of the features that name a weekday, a month, or in Chinese a day of the month. */
static GHashTable *day_names;

static void list_day_names(void)
{
    static const char *const weekdays[] = {"一", "二", "三", "四", "五", "六", "日", "天"};
    const int longest_month = 31;
    GHashTable *hashes = g_hash_table_new(NULL, NULL);
    add_day_name(hashes, "",
                 "Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February March "
                 "April May June July August September October November December Jan Feb Mar Apr "
                 "Jun Jul Aug Sep Sept Oct Nov Dec");
    for (size_t i = 0; i < G_N_ELEMENTS(weekdays); i++) {
        add_day_name(hashes, "周", weekdays[i]);
        add_day_name(hashes, "期", weekdays[i]);
    }
    for (int day = 1; day <= longest_month; day++) {
        g_autofree char *number = g_strdup_printf("%d", day);
        add_day_name(hashes, number, "月");
        add_day_name(hashes, number, "日");
    }
    day_names = hashes;
}

static bool names_day_that_other_lacks(const SketchSample *sample, const SketchSample *other)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_day_names);
    unsigned count = count_up_to(sample, known_up_to(other));
    for (unsigned i = 0; i < count; i++) {
        if (g_hash_table_contains(day_names, GUINT_TO_POINTER(sample->hashes[i])) &&
            !sketch_overlap(&(SketchSample){{sample->hashes[i]}}, other).shared)
            return true;
    }
    return false;
}

bool sketch_name_different_days(const SketchSample *a, const SketchSample *b)
{
    return names_day_that_other_lacks(a, b) && names_day_that_other_lacks(b, a);
}
