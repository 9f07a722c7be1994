#include "index/tone/plain_text.h"

#include "index/text/analyser.h"
#include "index/text/sentences.h"

PlainText plain_text_read(Slice text)
{
    PlainText plain = {.spellings = analyser_split(text)};
    size_t count = plain.spellings->len;
    uint32_t *forms = g_new(uint32_t, count);
    plain.flags = g_new(uint8_t, count);
    for (uint32_t i = 0; i < count; i++) {
        forms[i] = i;
        plain.flags[i] = analyser_flags(plain_text_spelling(&plain, i));
    }
    plain.story = (ToneStory){forms, count, count};
    sentences_find(plain.flags, forms, 0, count, &plain.ends);
    plain.sentence_count = BUFFER_COUNT(&plain.ends, uint32_t);
    return plain;
}

void plain_text_clear(PlainText *plain)
{
    g_free((void *)plain->story.forms);
    g_array_unref(plain->spellings);
    g_free(plain->flags);
    buffer_clear(&plain->ends);
}

ToneSpan plain_text_sentence(const PlainText *plain, size_t index)
{
    const uint32_t *ends = BUFFER_ITEMS(&plain->ends, uint32_t);
    return (ToneSpan){index ? ends[index - 1] : 0, ends[index]};
}

/* How many pieces start before `byte`. */
static uint32_t pieces_before(const PlainText *plain, const char *byte)
{
    uint32_t low = 0;
    uint32_t high = plain->spellings->len;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (plain_text_spelling(plain, middle).data < byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

ToneSpan plain_text_span(const PlainText *plain, Slice part)
{
    ToneSpan span = {pieces_before(plain, part.data),
                     pieces_before(plain, part.data + part.length)};
    if (span.begin > 0) {
        Slice before = plain_text_spelling(plain, span.begin - 1);
        span.begin -= before.data + before.length > part.data;
    }
    return span;
}
