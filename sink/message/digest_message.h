/* Words a digest for people, from the rows that `digest --format json` prints. */
#pragma once

#include "sink/message/message.h"

typedef struct {
    const char *from; /* both bounds are RFC 3339 */
    const char *to;
    size_t watches; /* how many there are, including any that have no row */
    json_t *rows;
} DigestPage;

/* Returns a new message about the first `shown` rows, which says how many watches it leaves out.
 * Its data has `from`, `to`, `watches` (those rows) and `left_out` under `digest`. */
ChatMessage *digest_message(const DigestPage *page, size_t shown);
