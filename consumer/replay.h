/* Backfill: archives in any supported shape go to a window, to a topic, or on show. */
#pragma once

#include "consumer/record/ingest.h"
#include "window/record_batch.h"

typedef struct {
    char *name;     /* as the user knows it, for messages and rejects; "-" is standard input */
    int descriptor; /* a file, pipe or socket; only a file can be resumed */
} ReplayInput;

/* Closes the descriptor and frees the name. */
void replay_input_clear(ReplayInput *input);

/* Hands out the inputs one at a time, so that a folder may hold any number. */
typedef struct {
    /* Fills `input`, which the caller then owns. False at the end, with `error` set if it failed.
     */
    bool (*next)(void *context, ReplayInput *input, GError **error);
    void *context;
    uint64_t total_bytes; /* of all inputs as stored; 0 if unknown */
} ReplaySource;

/* The files that FILE, DIR and - arguments stand for, folders in name order. It belongs in the
 * user's own process, which has their directory, rights and standard input. */
typedef struct ReplayFiles ReplayFiles;

/* `paths` ends with NULL. ERROR_NOT_FOUND names one that is missing. */
ReplayFiles *replay_files_new(const char *const *paths, GError **error);
ReplaySource replay_files_source(ReplayFiles *files);
void replay_files_free(ReplayFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplayFiles, replay_files_free)

typedef struct {
    uint64_t bytes;       /* of the inputs as stored, so far */
    uint64_t total_bytes; /* 0 if unknown */
    uint64_t records;
    double bytes_per_second;
    double seconds_left; /* negative if unknown */
} ReplayProgress;

/* Called on the thread that runs the replay. Either function may be NULL. */
typedef struct {
    /* About five times a second, also while a pipe is silent. False stops the replay, which keeps
     * what it has read and fails with ERROR_UNAVAILABLE. */
    bool (*progress)(void *context, const ReplayProgress *progress);
    /* A sentence for standard error: a resumed or skipped file, the first reject's reason. */
    void (*note)(void *context, const char *text);
    void *context;
} ReplayObserver;

/* Returns once a manifest covers all that was read. Any thread may call it, several at a time.
 * `summary` is filled even on failure. A file that cannot work fails before any of it is taken in:
 * ERROR_USAGE if an option would mend it, else ERROR_RECORD. */
bool replay_into_window(Window *window, InputFormat *input_format, const ReplaySource *source,
                        const ReplayObserver *observer, WindowCounts *summary, GError **error);

/* Takes records to the shards of a cluster. */
typedef struct {
    size_t shards;
    /* Returns once manifests cover them, and adds to `summary`, also if only some do. */
    bool (*deliver)(void *context, const ShardBatches *shard_batches, WindowCounts *summary,
                    GError **error);
    void *context;
} ReplayCourier;

/* As replay_into_window, but it decodes on one thread and does not resume. */
bool replay_by_courier(const ReplayCourier *courier, InputFormat *input_format,
                       const ReplaySource *source, const ReplayObserver *observer,
                       WindowCounts *summary, GError **error);

/* Where --to-kafka sends records. */
typedef struct {
    /* `key` is the identity in hexadecimal. ERROR_RECORD rejects this record; any other error
     * stops the replay. */
    bool (*send)(void *context, Slice key, Slice value, GError **error);
    void *context;
    double speed; /* 60 sends an hour of stories a minute; 0 does not wait */
} ReplayTarget;

/* Reads `60x` or `60`. ERROR_USAGE. */
bool replay_parse_speed(const char *text, double *speed, GError **error);

/* Sends each record on its own, as it came. Those that would be rejected are counted and noted, not
 * sent; `added` counts the rest. The caller flushes its producer afterwards. */
bool replay_to_target(const ReplayTarget *target, InputFormat *input_format,
                      const ReplaySource *source, const ReplayObserver *observer,
                      WindowCounts *summary, GError **error);

/* --dry-run: shows `row` the first `limit` records of each input as understood. A row is a JSON
 * object, borrowed for the call, with the keys file, line, time, source, url, title, body, tags (an
 * object), fields (an object: role to field name) and rejected (the reason, or null). */
typedef struct json_t json_t;
typedef void (*ReplayPreviewRow)(void *context, json_t *row);

bool replay_preview(InputFormat *input_format, const ReplaySource *source,
                    const ReplayObserver *observer, size_t limit, ReplayPreviewRow row,
                    void *context, GError **error);
