/* The tone of matches: the rounded mean score of the sentences that hold them. */
#pragma once

#include "index/query/match/text/span_list.h"

/* Returns the tone of the sentences that the spans touch, or of the whole story if the list is
 * empty. It is TONE_UNKNOWN if none of those sentences has a score. The list is emptied. */
int span_list_take_tone(const SpanList *list);
