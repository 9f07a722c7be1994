/* Reads the features by which stories are compared: the words of the title and of the lead, which
 * is the start of the body. A feature is the hash of an English stem, or of a few consecutive
 * characters in a script without spaces, so it is the same in every segment. Function words and
 * dates are left out. */
#pragma once

#include "index/query/match/matcher.h"
#include "index/query/support/count_table.h"

enum {
    FEATURES_MAX = 56
};

/* A story's different features. The first `in_title` of them stand in its title. */
typedef struct {
    uint32_t hashes[FEATURES_MAX];
    uint32_t count;
    uint32_t in_title;
} Features;

typedef struct TokenFeature TokenFeature;

/* Reads the stories of one segment. Its memory is in the query context's form tables. */
typedef struct {
    Matcher *matcher;
    TokenFeature *forms;
} FeatureReader;

FeatureReader feature_reader_of(Matcher *matcher);

/* Replaces `features` with those of a story. The cost is bounded, however long the story is. */
void feature_reader_read(const FeatureReader *reader, const StoryCodes *codes, Features *features);

/* Adds the features of the words of a selection's query and filter to a table of integers. */
void features_of_selection(const Selection *selection, CountTable *hashes, QueryContext *context);
