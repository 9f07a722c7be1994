#include "consumer/replay/copy_finder.h"

#include "base/bitmap.h"
#include "base/scan.h"
#include "consumer/json/document.h"
#include "consumer/record/frame.h"
#include "index/segment/identities.h"
#include "index/segment/story.h"
#include "index/store/layout.h"
#include "index/text/analyser.h"
#include "index/time/calendar.h"

#include <ctype.h>

enum {
    MOST_TEXTS = 4,       /* of a record, since other options may have indexed other fields */
    MOST_TERMS = 24,      /* of a text */
    TEXT_BYTES = 2048,    /* in which those terms are looked for */
    MOST_AT_ONE_TIME = 8, /* stories of a segment that a guess compares */
    MOST_WITH_TERMS = 64, /* stories in all that a search compares for one text */
    LEAST_LETTERS = 3,    /* a time has two, T and Z */
    COMPARISON_WORK = 20,
    TERM_WORK = 1,
    POSTINGS_A_WORK = 256,
};

#define ZONE_STEP (15 * MINUTE_MS)
#define WIDEST_ZONE (14 * HOUR_MS)

struct CopyFinder {
    Snapshot *snapshot;
    GHashTable *months; /* arrays of the snapshot's parts, by the start of their month */
    StoryReader *reader;
    Document document;
    Buffer json;
    Buffer stories; /* of uint32_t: the candidates in one segment */
    Buffer room;    /* a bitmap for postings_keep */
    int64_t work;
    bool met_common_text; /* the search has given up on a text that too many stories have */

    uint64_t hash;   /* of the JSON that is being looked for */
    StoredCopy last; /* the last copy that was found; its part is NULL before the first */
    int64_t shift;   /* how much later its time is than its record's */
};

typedef struct {
    char *text;
    bool is_stable; /* every release's analyser gives this term */
} SearchTerm;

CopyFinder *copy_finder_new(Snapshot *snapshot)
{
    CopyFinder *finder = g_new0(CopyFinder, 1);
    finder->snapshot = snapshot_ref(snapshot);
    finder->reader = story_reader_new();
    finder->months =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < snapshot->part_count; i++) {
        const int64_t *month = &segment_info(snapshot->parts[i].segment)->month_start;
        if (!g_hash_table_contains(finder->months, month))
            g_hash_table_insert(finder->months, (void *)month, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(finder->months, month), (void *)&snapshot->parts[i]);
    }
    return finder;
}

void copy_finder_free(CopyFinder *finder)
{
    g_hash_table_unref(finder->months);
    story_reader_free(finder->reader);
    document_clear(&finder->document);
    buffer_clear(&finder->json);
    buffer_clear(&finder->stories);
    buffer_clear(&finder->room);
    snapshot_unref(finder->snapshot);
    g_free(finder);
}

static bool is_visible(const SnapshotPart *part, uint32_t story)
{
    return story < segment_info(part->segment)->stories &&
           !(part->hidden && bitmap_get(part->hidden, story));
}

/* Makes the story the last copy, if it has the JSON that is being looked for. */
static bool try_story(CopyFinder *finder, const SnapshotPart *part, uint32_t story)
{
    if (!is_visible(part, story))
        return false;
    finder->work += COMPARISON_WORK;
    finder->json.length = 0;
    story_reader_json(finder->reader, part->segment, story, &finder->json);
    buffer_reserve(&finder->json, DOM_PADDING);
    const JsonNode *stored = NULL;
    Slice text = {finder->json.data, finder->json.length};
    if (document_parse(&finder->document, text, &stored) != DOM_PARSED ||
        frame_hash(stored, NULL) != finder->hash)
        return false;
    finder->last = (StoredCopy){part, story, false};
    return true;
}

/* The parts of the month that holds `time`; NULL if there is none. */
static const GPtrArray *parts_near(const CopyFinder *finder, int64_t time)
{
    return g_hash_table_lookup(finder->months, &(int64_t){layout_month_of(time)});
}

static bool spans(const SnapshotPart *part, int64_t time)
{
    const SegmentInfo *info = segment_info(part->segment);
    return info->first_time <= time && time <= info->last_time;
}

static bool try_time(CopyFinder *finder, int64_t time)
{
    const GPtrArray *parts = parts_near(finder, time);
    for (guint i = 0; parts && i < parts->len; i++) {
        const SnapshotPart *part = parts->pdata[i];
        if (!spans(part, time))
            continue;
        uint32_t first = segment_first_at(part->segment, time);
        uint32_t end = segment_first_at(part->segment, time + 1);
        for (uint32_t story = first; story < MIN(end, first + MOST_AT_ONE_TIME); story++) {
            if (try_story(finder, part, story))
                return true;
        }
    }
    return false;
}

/* A repeat is known by its identity and content hash, which is much faster than by its JSON. */
static bool find_repeat(const CopyFinder *finder, const Record *record, StoredCopy *copy)
{
    const GPtrArray *parts = parts_near(finder, record->time);
    for (guint i = 0; parts && i < parts->len; i++) {
        const SnapshotPart *part = parts->pdata[i];
        uint32_t rank = spans(part, record->time)
                            ? identities_find(part->segment, record->version.identity)
                            : RANK_NONE;
        if (rank == RANK_NONE)
            continue;
        *copy = (StoredCopy){part, identities_story(part->segment, rank), true};
        uint64_t content = identities_version(part->segment, rank).content;
        if (is_visible(part, copy->story) &&
            content == (record->version.content & RECORD_CONTENT_BITS))
            return true;
    }
    return false;
}

static bool report_last(CopyFinder *finder, const Record *record, StoredCopy *copy)
{
    *copy = finder->last;
    finder->shift = segment_time(copy->part->segment, copy->story) - record->time;
    return true;
}

bool copy_finder_guess(CopyFinder *finder, const Record *record, const JsonNode *object,
                       StoredCopy *copy)
{
    if (find_repeat(finder, record, copy))
        return true;
    if (!finder->last.part)
        return false;
    finder->hash = frame_hash(object, NULL);
    return (try_story(finder, finder->last.part, finder->last.story + 1) ||
            try_time(finder, record->time + finder->shift)) &&
           report_last(finder, record, copy);
}

static void search_term_clear(void *term)
{
    g_free(((SearchTerm *)term)->text);
}

/* Long words are rare, so with those first most segments are ruled out by one look-up. */
static int compare_longest_first(const void *a, const void *b)
{
    return (int)strlen(((const SearchTerm *)b)->text) - (int)strlen(((const SearchTerm *)a)->text);
}

static SearchTerm term_of(Slice token)
{
    GString *term = g_string_new(NULL);
    analyser_fold(token, term);
    g_autofree char *lower = g_utf8_strdown(token.data, (gssize)token.length);
    bool is_stable = g_str_equal(lower, term->str) && !strpbrk(lower, ".,");
    return (SearchTerm){g_string_free(term, false), is_stable};
}

/* A new array of the SearchTerm that the text starts with. */
static GArray *terms_of(Slice text)
{
    GArray *terms = g_array_new(false, false, sizeof(SearchTerm));
    g_array_set_clear_func(terms, search_term_clear);
    const char *end = NULL;
    g_utf8_validate_len(text.data, MIN(text.length, TEXT_BYTES), &end);
    g_autoptr(GArray) pieces = analyser_split(slice_between(text.data, end));
    size_t whole_pieces = pieces->len - (pieces->len && end < slice_end(text));
    for (size_t i = 0; i < whole_pieces && terms->len < MOST_TERMS; i++) {
        Slice piece = g_array_index(pieces, Slice, i);
        if (analyser_flags(piece) & FORM_TOKEN) {
            SearchTerm term = term_of(piece);
            g_array_append_val(terms, term);
        }
    }
    g_array_sort(terms, compare_longest_first);
    return terms;
}

/* Fills `postings` for each of the terms, with the rarest first, and returns how many there are.
 * Returns 0 if the segment lacks one. */
static size_t look_up(CopyFinder *finder, const Segment *segment, const GArray *terms,
                      Postings postings[MOST_TERMS])
{
    size_t count = 0;
    for (guint i = 0; i < terms->len; i++) {
        const SearchTerm *wanted = &g_array_index(terms, SearchTerm, i);
        if (segment_is_outdated(segment) && !wanted->is_stable)
            continue;
        finder->work += TERM_WORK;
        uint32_t term = dictionary_find(segment, slice_of(wanted->text));
        Postings found = term == TERM_NONE ? (Postings){0} : dictionary_postings(segment, term);
        if (found.count == 0)
            return 0;
        bool is_rarest = count == 0 || found.count < postings[0].count;
        postings[count] = is_rarest && count ? postings[0] : found;
        if (is_rarest)
            postings[0] = found;
        count++;
    }
    return count;
}

/* Compares at most `*comparisons` stories, and takes those off that number. */
static bool try_terms(CopyFinder *finder, const SnapshotPart *part, const GArray *terms,
                      size_t *comparisons)
{
    Postings postings[MOST_TERMS];
    size_t found = look_up(finder, part->segment, terms, postings);
    if (found == 0)
        return false;
    uint32_t *stories = buffer_reserve(
        &finder->stories, ((size_t)postings[0].count + POSTINGS_SURPLUS) * sizeof(uint32_t));
    uint64_t *room = buffer_reserve(
        &finder->room, bitmap_words(segment_info(part->segment)->stories) * sizeof(uint64_t));
    size_t count = postings_list(&postings[0], stories);
    for (size_t i = 1; i < found && count > 0; i++) {
        finder->work += (int64_t)count / POSTINGS_A_WORK;
        count = postings_keep(&postings[i], stories, count, room);
    }
    for (size_t i = 0; i<count && * comparisons> 0; i++) {
        *comparisons -= is_visible(part, stories[i]);
        if (try_story(finder, part, stories[i]))
            return true;
    }
    return false;
}

/* Addresses, times and the names of sources would only find unrelated stories. */
static bool may_be_text(Slice string, const Record *record)
{
    for (size_t i = 0; i < record->label_count; i++) {
        if (slice_equal(string, record->labels[i].value))
            return false;
    }
    size_t letters = 0;
    for (size_t i = 0; i < string.length && letters < LEAST_LETTERS; i++)
        letters += g_ascii_isalpha(string.data[i]) || !isascii(string.data[i]);
    return letters == LEAST_LETTERS && !slice_starts_with(string, slice_of("http"));
}

/* Fills `texts` with the title and then the longest other strings. */
static size_t choose_texts(const Record *record, const JsonNode *object, Slice texts[MOST_TEXTS])
{
    size_t count = 0;
    if (record->title.length)
        texts[count++] = record->title;
    const size_t fixed = count;
    for (const JsonNode *node = object; node < object + object->size; node++) {
        if (node->kind != NODE_STRING || slice_equal(node->text, record->title) ||
            !may_be_text(node->text, record))
            continue;
        size_t place = count;
        count = MIN(count + 1, MOST_TEXTS);
        for (; place > fixed && texts[place - 1].length < node->text.length; place--) {
            if (place < MOST_TEXTS)
                texts[place] = texts[place - 1];
        }
        if (place < MOST_TEXTS)
            texts[place] = node->text;
    }
    return count;
}

static bool try_texts(CopyFinder *finder, const Record *record, const JsonNode *object)
{
    Slice texts[MOST_TEXTS];
    size_t count = choose_texts(record, object, texts);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GArray) terms = terms_of(texts[i]);
        finder->work += terms->len;
        size_t comparisons = MOST_WITH_TERMS;
        for (size_t part = 0; part < finder->snapshot->part_count && comparisons > 0; part++) {
            if (try_terms(finder, &finder->snapshot->parts[part], terms, &comparisons))
                return true;
        }
        finder->met_common_text |= comparisons == 0;
    }
    return false;
}

/* For a record that has no words to tell it from others, each zone is tried. */
static bool try_zones(CopyFinder *finder, const Record *record)
{
    for (int64_t shift = -WIDEST_ZONE; shift <= WIDEST_ZONE; shift += ZONE_STEP) {
        finder->work += TERM_WORK;
        if (try_time(finder, record->time + shift))
            return true;
    }
    return false;
}

bool copy_finder_search(CopyFinder *finder, const Record *record, const JsonNode *object,
                        StoredCopy *copy, int64_t *work)
{
    finder->hash = frame_hash(object, NULL);
    finder->work = 0;
    finder->met_common_text = false;
    bool has_words = record->title.length || record->body.length;
    bool found = try_texts(finder, record, object) || try_time(finder, record->time) ||
                 ((!has_words || finder->met_common_text) && try_zones(finder, record));
    *work += finder->work;
    return found && report_last(finder, record, copy);
}
