#include "index/query/aggregate/terms/text_sample.h"

#include "index/segment/identities.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void text_sample_init(TextSample *sample, size_t words_max)
{
    *sample = (TextSample){.words_max = words_max, .threshold = UINT64_MAX};
}

void text_sample_clear(TextSample *sample)
{
    buffer_clear(&sample->words);
    buffer_clear(&sample->stories);
    reservation_clear(&sample->reservation);
}

/* Drops the stories whose hashes are above the threshold. */
static void lower_threshold(TextSample *sample, uint64_t threshold)
{
    sample->threshold = threshold;
    SampledWord *words = BUFFER_ITEMS(&sample->words, SampledWord);
    SampledStory *stories = BUFFER_ITEMS(&sample->stories, SampledStory);
    size_t kept_words = 0;
    size_t kept_stories = 0;
    size_t begin = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&sample->stories, SampledStory); i++) {
        SampledStory story = stories[i];
        if (story.hash <= threshold) {
            memmove(words + kept_words, words + begin, story.count * sizeof *words);
            kept_words += story.count;
            stories[kept_stories++] = story;
        }
        begin += story.count;
    }
    sample->words.length = kept_words * sizeof *words;
    sample->stories.length = kept_stories * sizeof *stories;
}

/* Adds the story, and returns room for its words. Returns NULL if it is not to be kept. */
static SampledWord *admit(TextSample *sample, SampledStory story, QueryContext *context)
{
    while (story.hash <= sample->threshold &&
           BUFFER_COUNT(&sample->words, SampledWord) + story.count > sample->words_max)
        lower_threshold(sample, sample->threshold / 2);
    size_t bytes = story.count * sizeof(SampledWord);
    if (story.hash > sample->threshold ||
        !query_context_reserve(context, &sample->reservation,
                               buffer_footprint(sample->words.length + bytes) +
                                   buffer_footprint(sample->stories.length + sizeof story)))
        return NULL;
    BUFFER_PUSH(&sample->stories, SampledStory, story);
    return buffer_extend(&sample->words, bytes);
}

uint64_t text_sample_hash(const Segment *segment, uint32_t story)
{
    uint64_t content = story_version(segment, story).content;
    return XXH3_64bits(&content, sizeof content) | 1;
}

void text_sample_add(TextSample *sample, uint64_t hash, TermSequence story, QueryContext *context)
{
    if (story.count == 0 || story.count > sample->words_max)
        return;
    SampledStory sampled = {hash, (uint32_t)story.count, story.title_words};
    SampledWord *words = admit(sample, sampled, context);
    for (size_t i = 0; words && i < story.count; i++)
        words[i] = (SampledWord){story.ordinals[i], story.traits[i] & TRAIT_LINK};
}

void text_sample_merge(TextSample *sample, const TextSample *other, const uint32_t *ordinals,
                       QueryContext *context)
{
    if (other->threshold < sample->threshold)
        lower_threshold(sample, other->threshold);
    const SampledWord *added = BUFFER_ITEMS(&other->words, SampledWord);
    for (size_t i = 0; i < BUFFER_COUNT(&other->stories, SampledStory); i++) {
        SampledStory story = BUFFER_ITEMS(&other->stories, SampledStory)[i];
        SampledWord *words = admit(sample, story, context);
        for (size_t word = 0; words && word < story.count; word++)
            words[word] = (SampledWord){ordinals[added[word].ordinal], added[word].link};
        added += story.count;
    }
}

void text_sample_write(const TextSample *sample, Buffer *bytes)
{
    bytes_put_key(bytes, sample->threshold);
    bytes_put_number(bytes, (int64_t)BUFFER_COUNT(&sample->stories, SampledStory));
    const SampledWord *word = BUFFER_ITEMS(&sample->words, SampledWord);
    for (size_t i = 0; i < BUFFER_COUNT(&sample->stories, SampledStory); i++) {
        SampledStory story = BUFFER_ITEMS(&sample->stories, SampledStory)[i];
        bytes_put_key(bytes, story.hash);
        bytes_put_number(bytes, story.count);
        bytes_put_number(bytes, story.title_words);
        for (const SampledWord *end = word + story.count; word < end; word++) {
            bytes_put_number(bytes, word->ordinal);
            bytes_put_number(bytes, word->link);
        }
    }
}

void text_sample_read(TextSample *sample, ByteReader *bytes, TermRenumbering terms,
                      QueryContext *context)
{
    TextSample sent = {.threshold = bytes_take_key(bytes)};
    for (size_t left = bytes_take_length(bytes); left > 0 && !bytes->failed; left--) {
        SampledStory story = {.hash = bytes_take_key(bytes) | 1};
        story.count = (uint32_t)bytes_take_number(bytes, 1, (int64_t)sample->words_max);
        story.title_words = (uint32_t)bytes_take_number(bytes, 0, story.count);
        BUFFER_PUSH(&sent.stories, SampledStory, story);
        for (uint32_t i = 0; i < story.count; i++) {
            SampledWord word = {
                .ordinal = (uint32_t)bytes_take_number(bytes, 0, (int64_t)terms.count - 1)};
            word.link = (uint32_t)bytes_take_number(bytes, LINK_NONE, LINK_HYPHEN);
            BUFFER_PUSH(&sent.words, SampledWord, word);
        }
    }
    if (!bytes->failed)
        text_sample_merge(sample, &sent, terms.numbers, context);
    text_sample_clear(&sent);
}
