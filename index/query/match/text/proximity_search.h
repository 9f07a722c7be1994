/* Searches regions of text with a ProximityFilter. Branches that depend on the text would be
 * mispredicted all the time, so the work is done in three passes that have hardly any:
 *
 *     regions ──scan──▶ anchors with a partner nearby ──classify──▶ doubts ──settle──▶ matches
 */
#pragma once

#include "index/query/match/text/proximity_filter.h"
#include "index/query/match/text/regions.h"

/* Marks the stories that have a match in their region. It may also mark one for a match nearby. */
void proximity_search(const ProximityFilter *filter, Matcher *matcher, Regions *regions);
