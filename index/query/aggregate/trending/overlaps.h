/* Keeps a list of trends from saying one thing several times. After `ukraine`, neither `ukraine
 * invasion` nor `attacks ukraine` adds much, and after `mario bros` neither does `bros`. */
#pragma once

#include "index/query/aggregate/terms/phrases.h"
#include "index/query/aggregate/terms/term_ranking.h"

/* Makes each term NULL that repeats a better one. The ranking is sorted, and `phrases` has the
 * Phrase of each of its terms. */
void overlaps_drop(TermRanking *ranking, const Phrase *phrases, QueryContext *context);
