/* Owns a data directory and commits its manifests.
 *
 * Creating the next manifest, exclusively, is the only commit point. An owner that was frozen may
 * find that name free again, because its successor has created and since deleted it. So after
 * creating a manifest the owner looks for a higher one, and if there is any it stops without
 * acknowledging or deleting anything. An owner's epoch is the number of its first manifest. It
 * deletes only files of that epoch or an earlier one.
 *
 * One thread uses a committer at a time. */
#pragma once

#include "index/store/manifest.h"

typedef struct Committer Committer;

typedef struct {
    const char *directory;
    bool shared;        /* as in StoreConfig */
    const char *leases; /* as in StoreConfig */
    /* If not NULL, it is called under the lock to make a manifest in place of a damaged one. */
    Manifest *(*rebuild)(const char *directory, void *context, GError **error);
    void *context;
} CommitterConfig;

/* Becomes the owner by committing the newest manifest again, and then deletes the segments and
 * rejects that it does not cover. */
Committer *committer_open(const CommitterConfig *config, GError **error);
void committer_free(Committer *committer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Committer, committer_free)

/* The newest manifest, borrowed until the next commit. */
const Manifest *committer_manifest(const Committer *committer);

/* Writes rejects durably, ahead of the commit of `next`, whose counts include them. */
bool committer_add_rejects(Committer *committer, const Rejects *rejects, const Manifest *next,
                           GError **error);

/* Deletes those retired segments that no process still reads (retired.h). Call it from time to
 * time, but not between a commit and the publishing of a snapshot without the segments that it
 * dropped. */
void committer_sweep(Committer *committer);

/* Numbers and commits `manifest`, which it takes and whose files are durable, then retires what is
 * no longer listed. ERROR_DISK_FULL means that nothing has changed. */
bool committer_commit(Committer *committer, Manifest *manifest, GError **error);

typedef bool (*SegmentFilter)(const SegmentFile *file, const void *context);

/* Commits the newest manifest without the segments that are `unwanted`, and without positions in
 * archives. It draws on reserved space if the disk is full. */
bool committer_remove(Committer *committer, SegmentFilter unwanted, const void *context,
                      GError **error);

/* Removes the keys that start with POSITION_ARCHIVE_PREFIX. */
void positions_forget_archives(json_t *positions);
