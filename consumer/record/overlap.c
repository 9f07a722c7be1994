#include "consumer/record/overlap.h"

#include "base/scan.h"
#include "consumer/record/excerpt.h"
#include "consumer/record/passage.h"
#include "index/seam.h"
#include "index/text/markup.h"

#include <unicode/utf8.h>

enum {
    /* Fewer bytes than this may recur by chance, so they do not make a sentence. */
    SHORTEST_SENTENCE = 12,
    /* No feed cuts a text shorter than this without an ellipsis. */
    SHORTEST_UNMARKED_CUT = 100,
    LONGEST_ABBREVIATION = 4,
    /* Comparing two unrelated texts takes time in proportion to the product of their lengths. Past
     * this, which two articles of 50 KB reach, the remaining sentences count as new. */
    MOST_SEARCHED_BYTES = 32 << 20,
};

typedef struct {
    OverlapText *text;
    Slice whole;       /* as it came */
    size_t length;     /* of what a reader sees */
    Slice plain;       /* without markup or trailer; empty until read_plain */
    GString *stripped; /* holds `plain`, if the text has any markup */
    bool has_trailer;
    size_t position; /* in `whole`, where the last repeated sentence ended */
} Compared;

typedef struct {
    Slice title;
    Compared *texts; /* the longest first */
    size_t searched; /* the bytes that failed searches have read */
} Overlap;

static void read_plain(Compared *compared, Slice title)
{
    Slice text = compared->whole;
    if (scan_for(text.data, slice_end(text), '<', '&', '[') < slice_end(text)) {
        compared->stripped = g_string_sized_new(text.length);
        markup_strip(text, compared->stripped);
        text = (Slice){compared->stripped->str, compared->stripped->len};
    }
    compared->plain = excerpt_without_trailer(text, title);
    compared->has_trailer = compared->plain.length < slice_trim(text).length;
}

/* The length of the "RT @name: " that starts a retweet, or 0. */
static size_t retweet_prefix(Slice text)
{
    if (!slice_starts_with(text, slice_of("RT @")))
        return 0;
    const char *colon = scan_for(text.data, slice_end(text), ':', '\n', '\n');
    return colon < slice_end(text) ? (size_t)(colon + 1 - text.data) : 0;
}

/* A cut after `U.S.` or `Mr.` would part a name that a phrase must still find. */
static bool may_end_in_abbreviation(Slice text)
{
    size_t letters = 0;
    while (letters < text.length && g_ascii_isalpha(text.data[text.length - letters - 1]))
        letters++;
    return letters == 1 || (letters && letters <= LONGEST_ABBREVIATION &&
                            g_ascii_isupper(text.data[text.length - letters]));
}

/* The length of the mark at `offset` if it ends a sentence, or else 0. */
static size_t stop_length(Slice text, size_t offset)
{
    static const char *const stops[] = {"! ", "? ", "。", "！", "？", "\n", NULL};
    Slice rest = slice_after(text, offset);
    if (offset < SHORTEST_SENTENCE)
        return 0;
    if (rest.data[0] == '.')
        return rest.length > 1 && g_ascii_isspace(rest.data[1]) &&
               !may_end_in_abbreviation((Slice){text.data, offset});
    return passage_mark_length(rest, stops);
}

/* Takes a sentence off `rest`, and sets `passage` to its words. */
static Slice take_sentence(Slice *rest, bool may_be_cut, Passage *passage)
{
    size_t end = retweet_prefix(*rest);
    size_t mark = 0;
    passage->is_cut = false;
    for (bool found = end > 0; !found && end < rest->length; end += !found) {
        char byte = rest->data[end];
        if (g_ascii_isalnum(byte) || byte == ' ' || byte == ',' || U8_IS_TRAIL(byte))
            continue;
        mark = excerpt_ellipsis_length(slice_after(*rest, end));
        passage->is_cut = mark > 0;
        mark = mark ? mark : stop_length(*rest, end);
        found = mark > 0;
    }
    passage->is_cut |= may_be_cut && end == rest->length;
    passage->text = slice_trim((Slice){rest->data, end});
    Slice sentence = {rest->data, end + mark};
    *rest = slice_after(*rest, sentence.length);
    return sentence;
}

static bool is_repeat(Overlap *overlap, const Compared *own, Passage *passage)
{
    for (Compared *longer = overlap->texts; longer < own; longer++) {
        if (overlap->searched > MOST_SEARCHED_BYTES)
            return false;
        passage->position = longer->position;
        bool found = passage_find(passage, longer->whole);
        overlap->searched += found && passage->position >= longer->position
                                 ? passage->position - longer->position
                                 : longer->whole.length;
        longer->position = passage->position;
        if (found)
            return true;
    }
    if (own->text->is_story || passage->text.length > 2 * overlap->title.length ||
        overlap->searched > MOST_SEARCHED_BYTES)
        return false;
    overlap->searched += overlap->title.length;
    passage->position = 0;
    return passage_find(passage, overlap->title);
}

/* Appends the new sentences to `fresh`, and returns the bytes of the others. A seam stands where
 * some were left out, since their neighbours did not follow one another. */
static size_t collect_new(Overlap *overlap, const Compared *own, Buffer *fresh)
{
    size_t repeated = 0;
    bool follows_repeat = false;
    for (Slice rest = own->plain; rest.length;) {
        Passage passage;
        Slice sentence = take_sentence(&rest, own->plain.length >= SHORTEST_UNMARKED_CUT, &passage);
        if (!passage_has_words(passage.text) && (follows_repeat || !fresh->length))
            continue;
        if (passage_has_words(passage.text) && is_repeat(overlap, own, &passage)) {
            repeated += sentence.length;
            follows_repeat = true;
            continue;
        }
        if (follows_repeat && fresh->length)
            buffer_append(fresh, TEXT_SEAM, strlen(TEXT_SEAM));
        follows_repeat = false;
        buffer_append(fresh, sentence.data, sentence.length);
    }
    return repeated;
}

static void cut_down(Overlap *overlap, Compared *own)
{
    OverlapText *text = own->text;
    if (text->is_story && own == overlap->texts)
        return;
    if (text->is_story)
        read_plain(own, overlap->title);
    g_auto(Buffer) fresh = {0};
    size_t repeated = collect_new(overlap, own, &fresh);
    bool keeps_all = repeated == 0 || (fresh.length && repeated < SHORTEST_SENTENCE);
    if (keeps_all && !own->has_trailer)
        return;
    Slice kept = keeps_all ? own->plain : slice_trim((Slice){fresh.data, fresh.length});
    buffer_append(&text->remainder, kept.data, kept.length);
    text->text = (Slice){text->remainder.data, kept.length};
}

static int longest_first(const void *a, const void *b)
{
    const Compared *first = a;
    const Compared *second = b;
    if (first->length != second->length)
        return first->length > second->length ? -1 : 1;
    return first->text < second->text ? -1 : 1;
}

void overlap_remove(Slice title, OverlapText *texts, size_t count)
{
    g_autofree Compared *all = g_new(Compared, count);
    for (size_t i = 0; i < count; i++) {
        all[i] = (Compared){.text = &texts[i], .whole = texts[i].text};
        if (!texts[i].is_story)
            read_plain(&all[i], title);
        all[i].length = excerpt_visible_length(texts[i].is_story ? all[i].whole : all[i].plain);
    }
    qsort(all, count, sizeof *all, longest_first);
    Overlap overlap = {.title = title, .texts = all};
    for (size_t i = 0; i < count; i++) {
        cut_down(&overlap, &all[i]);
        if (all[i].stripped)
            g_string_free(all[i].stripped, TRUE);
    }
}
