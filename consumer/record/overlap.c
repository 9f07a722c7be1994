#include "consumer/record/overlap.h"

#include "consumer/scan.h"
#include "index/text/markup.h"

enum {
    /* Fewer bytes of words than this may recur by chance, so they do not make a sentence. */
    SHORTEST_SENTENCE = 12,
    /* Comparing two unrelated texts takes time in proportion to the product of their lengths. Past
     * this, which two articles of 50 KB reach, the remaining sentences count as new. */
    MOST_SEARCHED_BYTES = 32 << 20,
};

/* A text in the forms in which it is compared. */
typedef struct {
    OverlapText *text;
    Slice plain;       /* without markup */
    GString *stripped; /* holds `plain`, if the text has any markup */
    GString *words;
} Compared;

typedef struct {
    GString *title;  /* the title's words */
    GString *known;  /* the words of the longer texts */
    size_t position; /* in `known`, where the last repeated sentence ended */
    size_t searched; /* the bytes that searches have read */
} Overlap;

/* Writes a character that is not ASCII as append_words does, and returns its length there. */
static size_t write_wide(const char *text, char *to)
{
    gunichar character = g_utf8_get_char(text);
    if (g_unichar_isalnum(character) || g_unichar_ismark(character))
        return (size_t)g_unichar_to_utf8(g_unichar_tolower(character), to);
    *to = ' ';
    return to[-1] != ' ';
}

/* Appends the words of `plain` in lower case, with one space before and after each. */
static void append_words(Slice plain, GString *words)
{
    const char case_bit = 'a' - 'A'; /* digits have it set too */
    size_t start = words->len;
    /* Lower case takes at most half as many bytes again. */
    char *to = g_string_set_size(words, start + 2 * plain.length + 2)->str + start;
    *to++ = ' ';
    for (const char *at = plain.data, *end = slice_end(plain); at < end;) {
        char byte = *at;
        if (g_ascii_isalnum(byte)) {
            *to++ = (char)(byte | case_bit);
            at++;
        } else if (byte & ~G_MAXINT8) {
            to += write_wide(at, to);
            at = g_utf8_next_char(at);
        } else {
            *to = ' ';
            to += to[-1] != ' ';
            at++;
        }
    }
    if (to[-1] != ' ')
        *to++ = ' ';
    g_string_truncate(words, (size_t)(to - words->str));
}

static Slice slice_of_string(const GString *string)
{
    return (Slice){string->str, string->len};
}

static Compared compared_new(Slice text)
{
    Compared compared = {
        .plain = text, .stripped = g_string_new(NULL), .words = g_string_new(NULL)};
    if (scan_for(text.data, slice_end(text), '<', '&', '[') < slice_end(text)) {
        markup_strip(text, compared.stripped);
        compared.plain = slice_of_string(compared.stripped);
    }
    append_words(compared.plain, compared.words);
    return compared;
}

static void compared_clear(Compared *compared)
{
    g_string_free(compared->stripped, TRUE);
    g_string_free(compared->words, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Compared, compared_clear)

static size_t length_of_any(Slice text, const char *const *marks)
{
    for (; *marks; marks++)
        if (slice_starts_with(text, slice_of(*marks)))
            return strlen(*marks);
    return 0;
}

static const char *const ellipses[] = {"……", "[…]", "[...]", "…", "...", NULL};

/* The length of the "RT @name: " that starts a retweet, or 0. */
static size_t retweet_prefix(Slice text)
{
    if (!slice_starts_with(text, slice_of("RT @")))
        return 0;
    const char *colon = scan_for(text.data, slice_end(text), ':', '\n', '\n');
    return colon < slice_end(text) ? (size_t)(colon + 1 - text.data) : 0;
}

/* Takes a sentence off `rest`. `is_cut` is set if it may end in the middle of a word. */
static Slice take_sentence(Slice *rest, bool *is_cut)
{
    static const char *const stops[] = {". ", "! ", "? ", ".\n", "。", "！", "？", "\n", NULL};
    size_t length = retweet_prefix(*rest);
    *is_cut = false;
    for (size_t at = 0; !length && at < rest->length; at++) {
        if (g_ascii_isalnum(rest->data[at]) || rest->data[at] == ' ')
            continue;
        size_t mark = length_of_any(slice_after(*rest, at), ellipses);
        *is_cut = mark > 0;
        if (!mark && at >= SHORTEST_SENTENCE)
            mark = length_of_any(slice_after(*rest, at), stops);
        length = mark ? at + mark : 0;
    }
    if (!length) {
        length = rest->length;
        *is_cut = length >= SHORTEST_SENTENCE && !strchr(".!?", rest->data[length - 1]);
    }
    Slice sentence = {rest->data, length};
    *rest = slice_after(*rest, length);
    return sentence;
}

/* The search starts after the last repeat, where a copy of a text goes on. */
static bool is_known(Overlap *overlap, Slice words)
{
    Slice known = slice_of_string(overlap->known);
    if (overlap->searched > MOST_SEARCHED_BYTES)
        return false;
    Slice ahead = slice_after(known, overlap->position);
    const char *found = memmem(ahead.data, ahead.length, words.data, words.length);
    overlap->searched += found ? (size_t)(found - ahead.data) : known.length;
    if (!found)
        found = memmem(known.data, MIN(overlap->position + words.length, known.length), words.data,
                       words.length);
    if (found)
        overlap->position = (size_t)(found - known.data) + words.length - 1;
    return found != NULL;
}

/* Whether what follows a cut-off text only leads to the whole of it. */
static bool is_link_to_rest(Slice text)
{
    static const char *const words[] = {"read more", "continue reading", "more", NULL};
    text = slice_trim(text);
    if (slice_starts_with(text, slice_of("https://t.co/")))
        return !memchr(text.data, ' ', text.length);
    return scan_is_any_of(text, words);
}

/* Appends the new sentences of `plain` to `fresh`, and returns the bytes of the others' words. */
static size_t collect_new(Overlap *overlap, Slice plain, bool with_title, GString *fresh)
{
    g_autoptr(GString) words = g_string_new(NULL);
    const GString *title = overlap->title;
    size_t repeated = 0;
    while (plain.length) {
        bool is_cut = false;
        Slice sentence = take_sentence(&plain, &is_cut);
        append_words(sentence, g_string_truncate(words, 0));
        if (words->len == 1)
            continue;
        Slice sought = {words->str, words->len - is_cut};
        overlap->searched += title->len;
        bool in_title = with_title && overlap->searched <= MOST_SEARCHED_BYTES &&
                        memmem(title->str, title->len, sought.data, sought.length);
        if (!in_title && !is_known(overlap, sought)) {
            g_string_append_len(fresh, sentence.data, (gssize)sentence.length);
            continue;
        }
        repeated += sought.length;
        if (is_cut && is_link_to_rest(plain))
            break;
    }
    return repeated;
}

static void cut_down(Overlap *overlap, const Compared *compared)
{
    OverlapText *text = compared->text;
    if (overlap->known->len == 0 && text->may_repeat_title)
        return;
    g_autoptr(GString) fresh = g_string_new(NULL);
    size_t repeated =
        collect_new(overlap, slice_trim(compared->plain), !text->may_repeat_title, fresh);
    if (repeated == 0 || (fresh->len && repeated < SHORTEST_SENTENCE))
        return;
    Slice kept = slice_trim(slice_of_string(fresh));
    text->storage.length = 0;
    buffer_append(&text->storage, kept.data, kept.length);
    text->text = (Slice){text->storage.data, kept.length};
}

static int longest_first(const void *a, const void *b)
{
    const Compared *first = a;
    const Compared *second = b;
    if (first->words->len != second->words->len)
        return first->words->len > second->words->len ? -1 : 1;
    return first->text < second->text ? -1 : 1;
}

void overlap_remove(Slice title, OverlapText *texts, size_t count)
{
    g_auto(Compared) headline = compared_new(title);
    g_autoptr(GString) known = g_string_new(NULL);
    Overlap overlap = {.title = headline.words, .known = known};
    g_autofree Compared *all = g_new(Compared, count);
    for (size_t i = 0; i < count; i++) {
        all[i] = compared_new(texts[i].text);
        all[i].text = &texts[i];
    }
    qsort(all, count, sizeof *all, longest_first);
    for (size_t i = 0; i < count; i++) {
        cut_down(&overlap, &all[i]);
        g_string_append_len(known, all[i].words->str, (gssize)all[i].words->len);
        compared_clear(&all[i]);
    }
}
