/* Decides whether a data directory may publish under a Redis prefix (docs/redis.md, "Whose prefix
 * it is").
 *
 * A directory that publishes has a random id in DATA/state/redis, which moves and backups keep. The
 * prefix has a claim (claim.h) that lists the ids of the directories that have published there. Any
 * other directory is admitted only if it shows that it holds the same stories. One thread at a time
 * uses a Dataset. */
#pragma once

#include "index/corpus.h"
#include "index/store/snapshot.h"
#include "sink/redis/config.h"

#include <glib.h>

typedef struct Dataset Dataset;
typedef struct RedisWriter RedisWriter;

/* Borrows the strings of `config`. It reads and writes nothing yet. */
Dataset *dataset_new(const RedisConfig *config);
void dataset_free(Dataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dataset, dataset_free)

/* What a directory can show for itself if the claim does not list it. */
typedef struct {
    /* Returns a new reference to its stories, or NULL if they cannot be read, and sets `corpus`. */
    Snapshot *(*read)(void *context, Corpus *corpus);
    void *context;
    const GPtrArray *new_watches; /* of Watch, about to be added to the directory; or NULL */
} DatasetContents;

typedef enum {
    ADMISSION_GRANTED,
    /* The prefix is another directory's, and --redis-take-over says to take it. */
    ADMISSION_TAKE_OVER,
    /* It may not publish now, but that need not be the user's mistake. Its stories may come to
     * match once it has read Kafka, or it has published here before and lost the prefix by
     * accident. */
    ADMISSION_PENDING,
    ADMISSION_REFUSED,
} Admission;

/* Reads the claim and decides. Call writer_read_lease first. A directory that is admitted stays
 * so for as long as the claim lasts, whatever it changes afterwards. */
bool dataset_seek_admission(Dataset *dataset, RedisWriter *writer, const DatasetContents *contents,
                            Admission *admission, GError **error);

/* Returns a new sentence for a directory that was not admitted, which says what the user can do. */
char *dataset_describe_refusal(const Dataset *dataset, const RedisWriter *writer);

/* Gives the directory an id if it has none, and queues the writes that put it into the claim. */
bool dataset_queue_claim(Dataset *dataset, RedisWriter *writer, GError **error);

/* Call it once the writes of dataset_queue_claim have been committed. */
void dataset_claimed(Dataset *dataset);

/* Queues the note that this directory is the last to have published the watch. */
void dataset_queue_watch(const Dataset *dataset, RedisWriter *writer, const char *name);

/* Whether the directory may delete a watch that it does not list. `publisher` is the id that the
 * claim has for that watch, or "". A standby must not delete the watches of another directory. */
bool dataset_may_delete(const Dataset *dataset, const char *publisher);
