/* Backfill: reads archives in any supported shape, and writes their records, sends them to a topic,
 * or shows how they are understood. */
#pragma once

#include "consumer/source.h"

typedef struct {
    char *name;     /* as the user knows it, for messages and rejects; "-" is standard input */
    int descriptor; /* a file, pipe or socket; only a file can be resumed */
} ReplayInput;

/* Closes the descriptor and frees the name. */
void replay_input_clear(ReplayInput *input);

/* Hands out the inputs one at a time, so that a folder may hold any number. */
typedef struct {
    /* Fills `input`, which the caller then owns. Returns false at the end, and also sets `error`
     * if that is a failure. */
    bool (*next)(void *context, ReplayInput *input, GError **error);
    void *context;
    uint64_t total_bytes; /* of all inputs as stored; 0 if unknown */
} ReplayInputs;

/* The files that FILE, DIR and - arguments stand for, folders in name order. It belongs in the
 * user's own process, which has their directory, rights and standard input. */
typedef struct ReplayFiles ReplayFiles;

/* `paths` ends with NULL. ERROR_NOT_FOUND names one that is missing. */
ReplayFiles *replay_files_new(const char *const *paths, GError **error);
ReplayInputs replay_files_inputs(ReplayFiles *files);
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
    /* Called about five times a second, even while a pipe is silent. False stops the replay, which
     * keeps what it has read and fails with ERROR_UNAVAILABLE. */
    bool (*progress)(void *context, const ReplayProgress *progress);
    /* Takes a sentence for standard error, such as that a file is resumed, or the first reject's
     * reason. */
    void (*note)(void *context, const char *text);
    void *context;
} ReplayObserver;

/* The directory that a replay writes to, and the stories that it holds already. */
typedef struct {
    Writer *writer; /* new, and with its corpus set */
    const char *directory;
    /* Returns a new reference to the stories as they are now. */
    Snapshot *(*snapshot)(void *context, GError **error);
    void *context;
} ReplayDestination;

/* Resumes any file that an earlier replay left unfinished, and returns once all that was read is
 * durable. writer_counts then says what became of the records, even after a failure. A file that
 * cannot work fails before any of it is taken in: with ERROR_USAGE if an option would mend it, and
 * otherwise with ERROR_RECORD. So does one that would double stories, with ERROR_USAGE. */
bool replay_to_writer(const ReplayDestination *destination, InputFormat *input_format,
                      const ReplayInputs *inputs, const ReplayObserver *observer, GError **error);

/* Where --to-kafka sends records. */
typedef struct {
    /* `key` is the identity in hexadecimal. ERROR_RECORD rejects this record; any other error
     * stops the replay. */
    bool (*send)(void *context, Slice key, Slice value, GError **error);
    void *context;
    double speed; /* 60 sends an hour of stories a minute; 0 does not wait */
} ReplayTarget;

/* Reads `60x` or `60`. Fails with ERROR_USAGE. */
bool replay_parse_speed(const char *text, double *speed, GError **error);

/* Sends each record on its own, as it came. Those that would be rejected are counted and noted, not
 * sent; `added` counts the rest. The caller flushes its producer afterwards. */
bool replay_to_target(const ReplayTarget *target, InputFormat *input_format,
                      const ReplayInputs *inputs, const ReplayObserver *observer,
                      WindowCounts *summary, GError **error);

/* --dry-run: shows `row` the first `limit` records of each input as understood. A row is a JSON
 * object, borrowed for the call, with the keys file, line, time, source, url, title, body, tags (an
 * object), fields (an object: role to field name) and rejected (the reason, or null). */
typedef void (*ReplayPreviewRow)(void *context, json_t *row);

bool replay_preview(InputFormat *input_format, const ReplayInputs *inputs,
                    const ReplayObserver *observer, size_t limit, ReplayPreviewRow row,
                    void *context, GError **error);
