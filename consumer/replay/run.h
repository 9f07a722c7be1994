/* What every replay does, wherever its records go: it reads inputs into chunks, and keeps its
 * observer informed. One thread runs it. */
#pragma once

#include "consumer/archive/chunk.h"
#include "consumer/archive/stream.h"
#include "consumer/replay.h"

typedef struct Run Run;

/* The first member of each kind of replay, which fills the first block and zeroes the rest. */
struct Run {
    InputFormat *input_format;
    const ReplaySource *source;
    const ReplayObserver *observer; /* may be NULL */
    /* Reads one input by calling run_read. NULL if there is nothing else to do. */
    bool (*read_input)(Run *run, const ReplayInput *input, GError **error);
    /* Owns the chunk, also if it fails. */
    bool (*take)(Run *run, Chunk *chunk, GError **error);
    /* The records so far, for progress. May be NULL. */
    uint64_t (*count)(Run *run);

    FileStream file;         /* being read */
    uint64_t finished_bytes; /* of the inputs before it */
    uint64_t resumed_bytes;  /* that were passed over, and say nothing about the rate */
    bool tried;
    bool found_file; /* within the input in hand, which may be an archive */
    int64_t started;
    int64_t reported;
};

bool run_all(Run *run, GError **error);
bool run_read(Run *run, const ReplayInput *input, GError **error);

/* Reports progress if that is due. Fails if the observer says to stop. */
bool run_tick(Run *run, GError **error);

G_GNUC_PRINTF(2, 3) void run_note(const Run *run, const char *format, ...);
