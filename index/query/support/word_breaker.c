/* ICU's dictionary lacks many words of today's Chinese news, 通胀, 芯片 and 疫情 among them, and
 * leaves their characters single. Friso's lexicon joins those up again. It does so from the right,
 * which settles most overlaps correctly: 高通胀 is 高 通胀, not 高通 胀. */
#include "index/query/support/word_breaker.h"

#include "base/buffer.h"
#include "index/text/variants.h"

#include <pthread.h>
#include <unicode/ubrk.h>
#include <xxhash.h>

/* A word of the lexicon is joined from at most this many of ICU's words. */
enum {
    JOINED_MAX = 4,
    KEY_CHARACTERS = 16, /* more than any word has that is joined so */
};

/* Friso's lexicon has a line for each word. The word ends at a slash. */
extern const char chinese_lexicon[];

static GHashTable *lexicon;

/* The lexicon is in simplified characters. Both it and the text are folded, so that it serves
 * traditional text too. */
static gpointer key_of(const char *word, size_t length)
{
    UChar32 characters[KEY_CHARACTERS];
    size_t count = 0;
    for (size_t at = 0; at < length && count < KEY_CHARACTERS; count++) {
        U8_NEXT((const uint8_t *)word, at, length, characters[count]);
        characters[count] = variant_simplified(characters[count]);
    }
    return GSIZE_TO_POINTER(XXH3_64bits(characters, count * sizeof *characters));
}

static void load_lexicon(void)
{
    lexicon = g_hash_table_new(NULL, NULL);
    for (const char *line = chinese_lexicon; *line; line += strspn(line, "\n")) {
        g_hash_table_add(lexicon, key_of(line, strcspn(line, "/\n")));
        line = strchrnul(line, '\n');
    }
}

struct WordBreaker {
    UBreakIterator *iterator;
    UText *text;
    size_t length;
    Buffer edges; /* uint32_t: every edge that ICU finds, the text's start included */
    Buffer ends;  /* uint32_t: where the words not yet returned end, the last word first */
};

WordBreaker *word_breaker_new(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_lexicon);
    UErrorCode status = U_ZERO_ERROR;
    UBreakIterator *iterator = ubrk_open(UBRK_WORD, "", NULL, 0, &status);
    if (U_FAILURE(status))
        return NULL;
    WordBreaker *breaker = g_new0(WordBreaker, 1);
    breaker->iterator = iterator;
    return breaker;
}

void word_breaker_free(WordBreaker *breaker)
{
    ubrk_close(breaker->iterator);
    utext_close(breaker->text);
    buffer_clear(&breaker->edges);
    buffer_clear(&breaker->ends);
    g_free(breaker);
}

/* Returns the index of the edge at which the word that ends at edges[end] starts. A word of several
 * characters that ICU knows is joined to at most one more character, as in a name, so that it can
 * still be found by itself. */
static size_t word_start(Slice text, const uint32_t *edges, size_t end)
{
    size_t start = end - 1;
    size_t longer_words = 0;
    for (size_t count = 1; count <= MIN(JOINED_MAX, end); count++) {
        const uint32_t *first = &edges[end - count];
        const char *word = text.data + first[0];
        longer_words += g_utf8_next_char(word) < text.data + first[1];
        if (count > 1 && longer_words <= (count == 2) &&
            g_hash_table_contains(lexicon, key_of(word, edges[end] - first[0])))
            start = end - count;
    }
    return start;
}

void word_breaker_start(WordBreaker *breaker, Slice text)
{
    UErrorCode status = U_ZERO_ERROR;
    breaker->length = text.length;
    breaker->edges.length = breaker->ends.length = 0;
    breaker->text = utext_openUTF8(breaker->text, text.data, (int64_t)text.length, &status);
    ubrk_setUText(breaker->iterator, breaker->text, &status);
    for (int32_t edge = 0; edge != UBRK_DONE; edge = ubrk_next(breaker->iterator))
        BUFFER_PUSH(&breaker->edges, uint32_t, (uint32_t)edge);

    const uint32_t *edges = BUFFER_ITEMS(&breaker->edges, uint32_t);
    for (size_t end = BUFFER_COUNT(&breaker->edges, uint32_t) - 1; end > 0;
         end = word_start(text, edges, end))
        BUFFER_PUSH(&breaker->ends, uint32_t, edges[end]);
}

size_t word_breaker_next(WordBreaker *breaker)
{
    if (breaker->ends.length == 0)
        return breaker->length;
    breaker->ends.length -= sizeof(uint32_t);
    return BUFFER_ITEMS(&breaker->ends, uint32_t)[BUFFER_COUNT(&breaker->ends, uint32_t)];
}
