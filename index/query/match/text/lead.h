/* The lead of a story's body, which is its first two sentences. */
#pragma once

#include "index/query/match/matcher.h"

/* Where the lead of the matcher's open story ends. It is found once for each story. */
const char *lead_end(Matcher *matcher);
