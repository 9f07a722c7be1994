/* What every replay does, wherever its records go: it reads inputs into chunks, and keeps its
 * observer informed. One thread runs it. */
#pragma once

#include "consumer/archive/chunk.h"
#include "consumer/archive/stream.h"
#include "consumer/replay/replay.h"

typedef struct ReplayDriver ReplayDriver;

/* Each kind of replay has this struct as its first member. It sets the members from `input_format`
 * to `count`, and leaves the others zero. */
struct ReplayDriver {
    InputFormat *input_format;
    const ReplayInputs *inputs;
    const ReplayObserver *observer; /* may be NULL */
    /* Reads one input by calling replay_driver_read. NULL if there is nothing else to do. */
    bool (*read_input)(ReplayDriver *driver, const ReplayInput *input, GError **error);
    /* Owns the chunk, even if it fails. */
    bool (*take)(ReplayDriver *driver, Chunk *chunk, GError **error);
    /* Returns the number of records so far, for progress. May be NULL. */
    uint64_t (*count)(ReplayDriver *driver);

    FileStream file;         /* the input that is being read */
    uint64_t finished_bytes; /* in the inputs that are finished */
    uint64_t resumed_bytes;  /* skipped on resuming, and so left out of the rate */
    bool checked;            /* the first chunk of the current file has passed its check */
    bool found_file;         /* the current input, which may be an archive, holds a file */
    uint64_t stream;         /* names the current file: see Chunk */
    int64_t started;
    int64_t reported;
};

/* Reads every input, and stops at the first failure. */
bool replay_driver_run(ReplayDriver *driver, GError **error);

/* Unpacks one input, and passes its chunks to `take`. */
bool replay_driver_read(ReplayDriver *driver, const ReplayInput *input, GError **error);

/* Reports progress if that is due. Fails if the observer says to stop. */
bool replay_driver_tick(ReplayDriver *driver, GError **error);

/* Sends the observer a sentence for the user. */
G_GNUC_PRINTF(2, 3) void replay_driver_note(const ReplayDriver *driver, const char *format, ...);
