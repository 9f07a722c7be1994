/* Decides whether a data directory may publish under a Redis prefix (docs/redis.md, "Whose prefix
 * it is").
 *
 * A directory that publishes has a random id in DATA/state/redis, which moves and backups keep. The
 * prefix has an owner record (owner_record.h) that lists the ids of the directories that have
 * published there. Any other directory is admitted only if it shows that it holds the same stories.
 * One thread at a time uses an Ownership. */
#pragma once

#include "index/corpus.h"
#include "index/store/snapshot.h"
#include "sink/redis/config.h"
#include "window/watch/list.h"

#include <glib.h>

typedef struct Ownership Ownership;
typedef struct RedisWriter RedisWriter;

/* Borrows the strings of `config`. It reads and writes nothing yet. */
Ownership *ownership_new(const RedisConfig *config);
void ownership_free(Ownership *ownership);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ownership, ownership_free)

/* What a directory can show for itself if the record does not list it. */
typedef struct {
    /* Returns a new reference to its stories, or NULL if they cannot be read, and sets `corpus`. */
    Snapshot *(*read)(void *context, Corpus *corpus);
    void *context;
    const GPtrArray *new_watches; /* of Watch, about to be added to the directory; or NULL */
} DirectoryContents;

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

/* Reads the record and decides. Call writer_read_lease first. A directory that is admitted stays
 * so for as long as the record lasts, whatever it changes afterwards. */
bool ownership_admit(Ownership *ownership, RedisWriter *writer, const DirectoryContents *contents,
                     Admission *admission, GError **error);

/* Returns a new sentence for a directory that was not admitted, which says what the user can do. */
char *ownership_describe_refusal(const Ownership *ownership, const RedisWriter *writer);

/* Gives the directory an id if it has none, and queues the writes that put it into the record. */
bool ownership_queue_registration(Ownership *ownership, RedisWriter *writer, GError **error);

/* Call it once the writes of ownership_queue_registration have been committed. */
void ownership_registered(Ownership *ownership);

/* Queues the note that this directory is the last to have published the watch. */
void ownership_queue_watch(const Ownership *ownership, RedisWriter *writer, const Watch *watch,
                           bool has_inherited_rows);

/* In these, `note` is what the owner record has for a watch, or "". */

/* Whether the directory may delete a watch that it does not list. A standby must not delete the
 * watches of another directory. */
bool ownership_may_delete(const Ownership *ownership, const char *note);

/* Whether Redis may hold rows that another directory counted for the same watch. */
bool ownership_may_inherit(const Ownership *ownership, const Watch *watch, const char *note);

/* Whether the rows that have this note were published for the watch as it is defined now. */
bool ownership_note_describes(const char *note, const Watch *watch);
