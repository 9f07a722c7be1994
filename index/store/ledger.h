/* Ownership of a data directory, and its commits.
 *
 * Creating the next manifest, exclusively, is the only commit point. An owner that was frozen may
 * find that name free again, because its successor has swept it; so after creating one it looks for
 * a higher, and if there is any it stops without acknowledging or deleting. An owner's epoch is the
 * number of its first manifest. It deletes only files of that epoch or an earlier one.
 *
 * One thread uses a ledger at a time. */
#pragma once

#include "index/store/manifest.h"

typedef struct Ledger Ledger;

typedef struct {
    const char *directory;
    bool shared; /* as in StoreConfig */
    /* NULL, or what makes a substitute, under the lock, for a manifest that is damaged. */
    Manifest *(*rebuild)(const char *directory, void *context, GError **error);
    void *context;
} LedgerConfig;

/* Takes the directory by committing its manifest again, then sweeps what that does not list. */
Ledger *ledger_open(const LedgerConfig *config, GError **error);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

/* The newest, borrowed until the next commit. */
const Manifest *ledger_manifest(const Ledger *ledger);

/* Numbers and commits `manifest`, which it takes and whose files are durable, then deletes what is
 * no longer listed. ERROR_DISK_FULL means that nothing has changed. */
bool ledger_commit(Ledger *ledger, Manifest *manifest, GError **error);

typedef bool (*SegmentFilter)(const SegmentFile *file, const void *context);

/* Commits the newest manifest without the segments that are `unwanted`, and without positions in
 * archives. It draws on reserved space if the disk is full. */
bool ledger_remove(Ledger *ledger, SegmentFilter unwanted, const void *context, GError **error);

/* Removes the keys that start with POSITION_ARCHIVE_PREFIX. */
void positions_forget_archives(json_t *positions);
