/* What is remembered of a feed's items, so that only new and edited ones are passed on, and so that
 * an undated one keeps its time. It is an array of SeenItem, sorted by key. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t key;         /* the same for every version of the item */
    uint64_t content;     /* differs between its versions */
    int64_t first_polled; /* 0 if the item has a date */
    int64_t departed;     /* when it was first missed from the feed; 0 while it is there */
} SeenItem;

GArray *seen_new(void);

/* Borrows the item with that key, or returns NULL. */
const SeenItem *seen_find(const GArray *seen, uint64_t key);

/* Sorts `current`, which has the items of the latest reply, and adds those of `earlier` that have
 * left the feed but are still to be remembered. */
void seen_carry_over(GArray *current, const GArray *earlier, int64_t now);

/* Convert to and from new text. Text that is malformed gives fewer items. */
char *seen_encode(const GArray *seen);
GArray *seen_decode(const char *text);
