#include "index/query/aggregate/trending/use_lists.h"

/* Lists the content words from `begin` to `end`. Each word is written, and kept only if it is one,
 * since a branch would often be mispredicted. A word that has no link to a content word before it
 * loses its link. */
static void list_words(UseLists *lists, const ReadSlice *slice, size_t begin, size_t end)
{
    const uint32_t *ordinals = slice->ordinals;
    const uint8_t *traits = slice->traits;
    uint32_t *listed = lists->words;
    uint8_t *listed_traits = lists->traits;
    size_t count = lists->word_count;
    unsigned follows_content = 0;
    for (size_t i = begin; i < end; i++) {
        unsigned own = traits[i];
        listed[count] = ordinals[i];
        listed_traits[count] = (uint8_t)(own & (TRAIT_CAPITAL | follows_content * TRAIT_LINK));
        follows_content = (own & TRAIT_CONTENT) / TRAIT_CONTENT;
        count += follows_content;
    }
    lists->word_count = count;
}

/* Lists the pairs among the listed words from `begin` on. No link crosses the end of a sentence. */
static void list_pairs(UseLists *lists, size_t begin)
{
    const UseLists own = *lists;
    size_t count = own.pair_count;
    for (size_t i = begin + 1; i < own.word_count; i++) {
        own.pairs[count] = pair_key(own.words[i - 1], own.words[i]);
        count += (own.traits[i] & TRAIT_LINK) != LINK_NONE;
    }
    lists->pair_count = count;
}

/* Lists the content words and the pairs of whole sentences. */
static void list_uses(UseLists *lists, const ReadSlice *slice, size_t begin, size_t end)
{
    size_t first_word = lists->word_count;
    list_words(lists, slice, begin, end);
    list_pairs(lists, first_word);
}

/* Lists the run that starts with sentence number `first`, and returns the one after it. */
static size_t list_run(UseLists *lists, const ReadSlice *slice, uint32_t story, size_t first,
                       bool with_copies)
{
    bool is_original = slice->is_original[first];
    size_t end = first + 1;
    while (end < slice->stories[story].sentences_end && slice->is_original[end] == is_original)
        end++;
    if (!is_original && !with_copies)
        return end;
    size_t begin = first ? slice->sentence_ends[first - 1] : 0;
    list_uses(lists, slice, begin, slice->sentence_ends[end - 1]);
    lists->runs[lists->run_count++] =
        (SentenceRun){story, is_original, (uint32_t)lists->word_count, (uint32_t)lists->pair_count};
    return end;
}

void use_lists_fill(UseLists *lists, const ReadSlice *slice, bool with_copies)
{
    Arena *arena = &lists->arena;
    arena_reset(arena);
    size_t room = slice->word_count + USES_AHEAD;
    lists->runs =
        ARENA_ARRAY(arena, SentenceRun, slice->stories[slice->story_count - 1].sentences_end);
    lists->words = ARENA_ARRAY(arena, uint32_t, room);
    lists->traits = ARENA_ARRAY(arena, uint8_t, room);
    lists->pairs = ARENA_ARRAY(arena, uint64_t, room);
    lists->run_count = lists->word_count = lists->pair_count = 0;
    size_t sentence = 0;
    for (uint32_t story = 0; story < slice->story_count; story++)
        while (sentence < slice->stories[story].sentences_end)
            sentence = list_run(lists, slice, story, sentence, with_copies);
    lists->pair_numbers = ARENA_ARRAY(arena, uint32_t, lists->pair_count + USES_AHEAD);
    memset(lists->words + lists->word_count, 0, USES_AHEAD * sizeof(uint32_t));
    memset(lists->pair_numbers + lists->pair_count, 0, USES_AHEAD * sizeof(uint32_t));
}
