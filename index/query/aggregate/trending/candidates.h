/* The words and pairs of the recent period, and how many stories use them. Those that are common
 * enough to trend are the candidates. A story counts as original for a term if it uses the term in
 * an original sentence. */
#pragma once

#include "index/query/aggregate/terms/text_sample.h"

enum {
    TRENDING_STORIES_MIN = 2, /* a candidate needs this many stories in which it is original */
    PAIR_ORDINAL_BITS = 32,
    /* A term may trend by a few stories, so the sample is larger than that of `top`. */
    TRENDING_SAMPLED_WORDS = 1000000,
};

/* The last story that used a term: twice the story's number, plus 1 if it was original for it. */
typedef uint32_t LastUse;

/* Which of a term's counts a use adds its story to. */
typedef struct {
    bool hit;
    bool original;
} FirstUse;

static inline FirstUse last_use_update(LastUse *last, LastUse use)
{
    FirstUse first = {*last / 2 != use / 2, (use % 2) & (*last != use)};
    *last = MAX(*last, use);
    return first;
}

typedef struct {
    int64_t hits;
    int64_t originals;
    LastUse last;
    bool is_candidate;
    bool is_ordinary; /* whether it was ever written without a capital, unlike a name */
} WordUsage;

/* Pairs take most of the memory. They occur only in stories, which each count once and of which
 * there are at most LIMIT_TRENDING_STORIES, so 32 bits are enough. */
typedef struct {
    uint32_t hits;
    uint32_t originals;
} PairCounts;

typedef struct {
    TermOrdinals terms; /* with a WordUsage for each word, whether or not it is a candidate */
    CountTable pairs;   /* the pair_key of each candidate pair */
    Buffer pair_counts; /* the PairCounts of each of those */
    Reservation pairs_reservation;
    TextSample sample;
    /* An int64_t of the baseline's original stories for each of `pairs`, and then for each word. */
    Buffer baseline_uses;
    Reservation reservation;
    /* These count the stories that have any original sentence. */
    int64_t recent_originals;
    int64_t baseline_originals;
} Candidates;

static inline void candidates_clear(Candidates *candidates)
{
    term_ordinals_clear(&candidates->terms);
    count_table_clear(&candidates->pairs);
    buffer_clear(&candidates->pair_counts);
    reservation_clear(&candidates->pairs_reservation);
    text_sample_clear(&candidates->sample);
    buffer_clear(&candidates->baseline_uses);
    reservation_clear(&candidates->reservation);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Candidates, candidates_clear)

static inline WordUsage *candidates_word(const Candidates *candidates, uint32_t ordinal)
{
    return term_ordinals_counts(&candidates->terms, ordinal);
}

static inline uint64_t pair_key(uint32_t first, uint32_t second)
{
    return (uint64_t)first << PAIR_ORDINAL_BITS | second;
}

static inline uint32_t pair_key_first(uint64_t key)
{
    return (uint32_t)(key >> PAIR_ORDINAL_BITS);
}

static inline uint32_t pair_key_second(uint64_t key)
{
    return (uint32_t)key;
}
