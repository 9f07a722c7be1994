/* The ingest pipeline of one data directory.
 *
 *     sources --batches--> queue --> workers --rounds--> sequencer --> Store --> flusher, merger
 *                                    (decode, seal)     (identities)   (snapshots)
 *
 * Batches take effect whole and in the order of their submission, each together with its
 * positions: what is visible, and what is durable, is always a prefix of them.
 *
 * Any thread may call any function, until window_close or window_abandon begins. Snapshots,
 * positions and maintenance are those of window_store (index/store/store.h).
 *
 * A failed fsync, damage, or another writer taking the directory is fatal: every later call fails
 * with that error. A full disk only pauses ingest. Timeouts are in milliseconds. */
#pragma once

#include "index/record.h"
#include "index/store/store.h"

typedef struct Window Window;

enum {
    WINDOW_FOREVER = -1
};

/* Zero means the default (window/limits.h). */
typedef struct {
    const char *directory; /* created if missing */
    unsigned threads;      /* workers; by default one for each core */
    size_t memory;         /* bytes for the queue, builders, unwritten segments and merges */
    int64_t flush_every;   /* milliseconds */
    int64_t retain;        /* months that ended this many milliseconds ago are pruned */
    size_t segment_cap;    /* above this many segments, ingest waits for merges */
    int64_t quiet_after;   /* milliseconds without a story, after which a month is merged whole */
    bool shared;           /* a cluster's shard: see StoreConfig */
    const char *leases;    /* likewise */
    bool one_shot;         /* a command, not a monitor: it merges only when it must, and a full
                              disk is fatal */
    /* Called once, on any thread, on a fatal error. It must not call the window. May be NULL. */
    void (*on_failure)(const GError *error, void *context);
    void *context;
} WindowConfig;

/* Returns `config` with each zero replaced by its default. */
WindowConfig window_config_with_defaults(WindowConfig config);

/* Turns a timeout into a deadline, as base/threads.h has them. */
int64_t window_deadline_after(int64_t timeout);

/* Fails as store_open does. */
Window *window_open(const WindowConfig *config, GError **error);

/* Makes all that was submitted durable and frees the window, even if that fails. It waits for a
 * merge only if the segments are past their cap. */
bool window_close(Window *window, GError **error);

/* Frees the window and commits nothing more, as a crash would. */
void window_abandon(Window *window);

/* Returns the store, borrowed. Only the window may call store_apply and store_commit on it. */
Store *window_store(Window *window);

/* Returns false, with the fatal error, if there has been one. */
bool window_is_healthy(Window *window, GError **error);

/* Counts what became of the records of any number of batches, as each becomes visible. */
typedef struct WindowTally WindowTally;

enum {
    ORIGIN_NAME_SIZE = 248
};

/* A RecordOrigin that holds its name, or the end of a name that is too long. */
typedef struct {
    char name[ORIGIN_NAME_SIZE];
    uint64_t number;
} SavedOrigin;

typedef struct {
    uint64_t read; /* the sum of the counts from `added` to `conflicts` */
    uint64_t added;
    uint64_t replaced;
    uint64_t unchanged;
    uint64_t deleted;
    uint64_t rejected;
    uint64_t outdated;
    uint64_t conflicts;
    uint64_t bytes; /* of the batches */
    SavedOrigin first_outdated;
    SavedOrigin first_conflict;
} WindowCounts;

void window_counts_add(WindowCounts *sum, const WindowCounts *more);

/* Each returns a new sentence for the user about the first record of its kind, with its origin and
 * the option that settles it; or NULL if there was none. */
char *window_counts_explain_outdated(const WindowCounts *counts);
char *window_counts_explain_conflict(const WindowCounts *counts);

WindowTally *window_tally_new(void);
WindowTally *window_tally_ref(WindowTally *tally);
void window_tally_unref(WindowTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WindowTally, window_tally_unref)
WindowCounts window_tally_read(WindowTally *tally);

/* Where a decode callback puts what it finds. Valid during that call. */
typedef struct WindowOutput WindowOutput;

/* Takes decoded records and rejects, whether for a window or for the shards of a cluster. The
 * functions borrow their arguments for the call. A record is within index/limits.h. */
typedef struct {
    void (*record)(void *context, const Record *record);
    void (*reject)(void *context, const Reject *reject);
    void *context;
} RecordOutput;

RecordOutput window_record_output(WindowOutput *output);

/* Returns this worker's own object, such as a parser: made by `create` on first use, and destroyed
 * with the window. There is one for each `create`. */
void *window_scratch(WindowOutput *output, void *(*create)(void), GDestroyNotify destroy);

typedef struct {
    void *data;   /* the source's raw input; about 256 KB to 1 MB is best under load */
    size_t bytes; /* the memory that it holds */
    /* Runs once, on a worker, beside other batches. NULL for a batch that only moves positions. */
    void (*decode)(void *data, WindowOutput *output);
    GDestroyNotify release; /* frees `data`, decoded or not, on any thread; may be NULL */
    /* NULL, or an object of the positions that hold once this batch has taken effect. A null value
     * removes its key. It is read after `decode` returns, and shares no value with the caller. */
    json_t *positions;
    WindowTally *tally; /* NULL, or one that the window takes its own reference to */
    bool live;          /* make it visible within tens of milliseconds; leave false for a backlog */
} WindowBatch;

/* The number of a batch, from 1. Since batches take effect in order, it also stands for all the
 * batches before it. */
typedef uint64_t WindowTicket;

typedef enum {
    WINDOW_ACCEPTED, /* `data` and `positions` are now the window's; otherwise still the caller's */
    WINDOW_BUSY,     /* no room within the timeout: keep polling, and offer it again */
    WINDOW_FAILED,   /* a fatal error; or ERROR_DISK_FULL rather than waiting for ever */
} WindowAnswer;

/* `timeout` may be 0 or WINDOW_FOREVER. `ticket` may be NULL. */
WindowAnswer window_submit(Window *window, const WindowBatch *batch, int64_t timeout,
                           WindowTicket *ticket, GError **error);

/* Returns the newest ticket, or 0 before the first batch. */
WindowTicket window_submitted(Window *window);

/* Hurry the batch along, and wait until queries see it, or until a manifest covers it. They fail
 * with the fatal error, with ERROR_DISK_FULL, or with ERROR_UNAVAILABLE when the time is up. Unless
 * the error is fatal, the batch is still on its way. */
bool window_wait_visible(Window *window, WindowTicket ticket, int64_t timeout, GError **error);
bool window_wait_durable(Window *window, WindowTicket ticket, int64_t timeout, GError **error);

/* Counts run from the opening of the window. store_statistics describes what is stored. */
typedef struct {
    WindowCounts counts;
    WindowTicket submitted;
    WindowTicket visible;
    WindowTicket durable;
    size_t queued_bytes;   /* batches that wait for a worker */
    size_t building_bytes; /* records that are not yet sealed */
    uint64_t rounds;
    bool disk_full; /* ingest is paused until there is space */
    bool throttled; /* ingest waits for a flush or a merge */
} WindowStatistics;

WindowStatistics window_statistics(Window *window);
