/* A term, which is a word or a pair of words, trends if more recent stories use it than its share
 * of a baseline period predicts. The score is the Poisson log-likelihood ratio, so a doubling
 * counts for more when it rests on more stories. Only original sentences count towards the score:
 * syndicated copies and boilerplate add to a term's hits alone.
 *
 * recent.h first finds the candidates, and baseline.h then counts only those in
 * the time before. The baseline is read in periods as long as the recent one, and copies are sought
 * within each period. Otherwise daily boilerplate would count once in all, and so would seem new.
 * The best candidates are then completed to whole terms, which keep their scores (whole_terms.h),
 * and those that repeat a better one are dropped (overlaps.h). */
#pragma once

#include "index/query/aggregate/collector.h"
#include "index/query/aggregate/terms/term_ranking.h"

/* Fills an empty ranking with the terms that trend in `recent`, whose range has both its bounds. */
void trending_find(QueryContext *context, const Snapshot *snapshot, const Selection *recent,
                   TermRanking *ranking);
