/* A manifest, DATA/manifests/NUMBER, lists everything that a data directory holds. Only the one
 * with the highest number counts. committer.h has the rules for making the next one. */
#pragma once

#include "index/store/layout.h"
#include "index/store/store.h"

#define MANIFEST_FOLDER "manifests"

/* A manifest stores this structure byte for byte. */
typedef struct {
    SegmentFile file;
    uint64_t bytes;
    uint64_t fingerprint;
    int64_t first_time;
    int64_t last_time;
    uint32_t stories; /* hidden ones included */
    uint32_t live;
} SegmentSummary;

typedef struct {
    SegmentSummary summary;
    GBytes *deletions; /* as deletions_pack makes them; NULL for none */
} ManifestEntry;

typedef struct {
    uint64_t number;
    uint64_t epoch;
    Corpus corpus;
    GArray *entries; /* of ManifestEntry; it owns their deletions */
    json_t *positions;
    json_t *reject_counts;
} Manifest;

Manifest *manifest_new(void);
Manifest *manifest_copy(const Manifest *manifest);
void manifest_free(Manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)

static inline ManifestEntry *manifest_entry(const Manifest *manifest, size_t index)
{
    return &g_array_index(manifest->entries, ManifestEntry, index);
}

/* Convert to and from the bytes within the file's envelope. Decoding gives NULL for bad bytes. */
GBytes *manifest_encode(const Manifest *manifest);
Manifest *manifest_decode(Slice contents);

char *manifest_path(const char *directory, uint64_t number);

/* The number in a manifest's file name; 0 for any other name. */
uint64_t manifest_number_of(const char *name);

/* The highest number; 0 if there is no manifest. */
bool manifest_newest_number(const char *directory, uint64_t *number, GError **error);

/* Reads the newest. Fails with ERROR_NOT_FOUND if there is neither manifest nor segment,
 * ERROR_DAMAGED, or ERROR_FAILED for a newer format. */
Manifest *manifest_load(const char *directory, GError **error);

/* Whether a newer one has been committed, which may have swept this one's files. */
bool manifest_is_stale(const char *directory, uint64_t number);

/* Writes the manifest to a temporary file, and then durably links that to its name. Fails with
 * ERROR_FENCED if the name is taken. After ERROR_DISK_FULL nothing is left behind. */
bool manifest_create(const char *directory, const Manifest *manifest, GError **error);
