/* Counts matches for atleastN(). Matches that overlap count once, so "Apple Inc" is one match of
 * `apple OR "apple inc"`: the count is the most matches that can be chosen so that no two overlap.
 */
#pragma once

#include "index/query/match/text/near.h"

/* Whether the matcher's open story has enough matches of the node's child. They are counted once
 * for each story, however often a NEAR around the node asks. */
bool at_least_holds(Matcher *matcher, const QueryNode *node, OperandFinder find_operand);
