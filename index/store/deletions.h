/* The stories of one segment that queries must not see. It is reference-counted, and immutable once
 * shared. Every function takes NULL to mean no deletions.
 *
 * A tombstone is hidden but not dropped: it must still keep older versions out, and so survives
 * merges. A story or tombstone that lost to another version is both hidden and dropped. */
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

/* The compressed bitmaps, as a manifest stores them. They are made once, and borrowed. */
GBytes *deletions_pack(Deletions *deletions);

/* The reverse of deletions_pack. NULL if `packed` is not valid for that number of stories. */
Deletions *deletions_unpack(GBytes *packed, uint32_t stories);
