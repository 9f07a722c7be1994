/* Scores terms by how far they mark the hits of a selection off from the rest of its total. The
 * score is the log-likelihood ratio of two rates against one, as in Dunning's G test. */
#pragma once

#include "index/query/aggregate/terms/term_ranking.h"

/* What a single story says marks off no group of stories. */
enum {
    DISTINCTIVE_STORIES_MIN = 2
};

/* Fails the evaluation, and returns false, if the selection can have no distinctive terms. */
bool distinctive_check(QueryContext *context, const Selection *selection);

/* Sets `expected` and `score` of the ranking's terms, whose hits are exact. A term that is not much
 * commoner in the hits than in the rest becomes NULL. */
void distinctive_score(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                       TermRanking *ranking);
