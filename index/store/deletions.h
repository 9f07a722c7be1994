/* The stories of one segment that queries must not see. Counted, and immutable once shared. NULL
 * stands for none everywhere.
 *
 * A tombstone is hidden but not dropped: it still decides against older versions, and so survives
 * merges. A story or tombstone that lost to another version is both. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    atomic_size_t references;
    uint32_t stories;
    uint32_t hidden_count;
    uint32_t dropped_count;
    _Atomic(GBytes *) packed;
    uint64_t *dropped; /* a bitmap, which lies right after `hidden` */
    uint64_t hidden[];
} Deletions;

Deletions *deletions_ref(Deletions *deletions);
void deletions_unref(Deletions *deletions);

/* Both change `*deletions`, which first becomes a copy if it is shared. */
void deletions_hide(Deletions **deletions, uint32_t stories, uint32_t story);
void deletions_drop(Deletions **deletions, uint32_t stories, uint32_t story);

bool deletions_hidden(const Deletions *deletions, uint32_t story);
bool deletions_dropped(const Deletions *deletions, uint32_t story);

/* The form that a manifest holds, borrowed. It is made once. */
GBytes *deletions_pack(Deletions *deletions);

/* NULL if `packed` is not that form for so many stories. */
Deletions *deletions_unpack(GBytes *packed, uint32_t stories);
