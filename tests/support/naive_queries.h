/* Random stories, random queries of the whole grammar, and a naive matcher for them. It knows each
 * story as the list of words that it was made from, and tries every stretch of them. */
#pragma once

#include "index/query/query.h"
#include "index/segment/story.h"
#include "index/tone/tone.h"
#include "tests/support/stories.h"

enum {
    TOKENS_MAX = 24
};

typedef struct {
    int word;
    const char *gap; /* before it */
    uint32_t piece;  /* its number in `text` */
} Token;

typedef struct {
    Token tokens[2][TOKENS_MAX]; /* title, body */
    int counts[2];
    int source;
    int hour;
    bool hidden;
    const Segment *segment;
    ToneStory text;
    int tone; /* of the whole story */
} Model;

typedef struct NaiveQuery NaiveQuery;

/* Whatever is made after naive_start is freed by naive_finish. */
void naive_start(uint32_t seed);
void naive_finish(void);

/* A number below `count`. */
int pick(int count);

/* Frees `memory` at the finish, and returns it. */
void *own(void *memory);

/* Makes up the text and source of a model, and returns them. */
Story naive_story(Model *model);

/* Says where the story is stored. The tone model reads it from there. */
void naive_note_stored(Model *model, const Segment *segment, uint32_t story);

const NaiveQuery *naive_query(int depth);

/* Writes the query as text, with some of its parts as watches, and parses that. */
Query *naive_parse(const NaiveQuery *part);

/* If the story matches, also gives the query's tone in it. */
bool naive_matches(const NaiveQuery *part, const Model *model, int *tone);
