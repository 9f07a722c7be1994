/* Keeps the meaning of a query that was stored at format 1. That language had no EXCEPT, filter()
 * or atleastN(), which it read as words, and its lead: and watch: were tags.
 *
 *     lead:Smith EXCEPT filter(coffee)   becomes   tag.lead:Smith "EXCEPT" "filter"(coffee)
 */
#pragma once

/* Returns the query in today's language, as a new string. Whatever means the same in both languages
 * keeps its spelling. `text` is UTF-8, or else NULL, which gives NULL. */
char *query_upgrade(const char *text);
