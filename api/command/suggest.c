#include "api/command/suggest.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum {
    LONGEST_NAME = 32,
    SHORT_NAME = 4, /* two edits turn such a name into almost any other */
    SHORTEST_PREFIX = 3,
    MOST_EDITS = 2,
};

/* Counts the insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            cost[i][j] = MIN(cost[i - 1][j - 1] + differ, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void suggestion_consider(Suggestion *suggestion, const char *candidate)
{
    size_t typed_length = strlen(suggestion->typed);
    size_t length = strlen(candidate);
    if (typed_length > LONGEST_NAME || length > LONGEST_NAME)
        return;
    size_t distance = edit_distance(suggestion->typed, typed_length, candidate, length);
    size_t shared = MIN(typed_length, length);
    bool is_prefix =
        shared >= SHORTEST_PREFIX && strncmp(suggestion->typed, candidate, shared) == 0;
    bool is_near = distance < shared && distance <= (typed_length <= SHORT_NAME ? 1 : MOST_EDITS);
    if ((is_near || is_prefix) && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

char *suggestion_phrase(const Suggestion *suggestion, const char *prefix)
{
    if (!suggestion->best)
        return g_strdup("");
    return g_strdup_printf("; did you mean %s%s?", prefix, suggestion->best);
}
