/* Ranks the terms of a selection by the stories that hold them, or by how far they mark those
 * stories off from the rest. */
#pragma once

#include "index/query/aggregate/terms/term_ranking.h"

/* Fills an empty ranking, whose limit is that of the options. */
void top_find(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
              const TermsOptions *options, TermRanking *ranking);
