/* A prefix's owner record: the hash PREFIX:owner, which says whose data the prefix holds.
 *
 *     id                  random, and new whenever the record is made afresh
 *     directory:ID        a field for each data directory that has published under this record
 *     watch:NAME          the ID of the directory that last published the watch, a digest of the
 *                         watch's definition, and `inherited` if it has such rows (inherited.h)
 *     topics, brokers     what the last running monitor read, as comma-separated lists
 *     taken_over          present if --redis-take-over began this record
 *
 * A prefix that an earlier release wrote has rows but no such hash. */
#pragma once

#include "sink/redis/writer.h"

typedef struct {
    char *id; /* "" if there is no record */
    char *topics;
    char *brokers;
    bool lists_directory;
    bool was_taken_over;
    bool has_watches; /* PREFIX:watches exists */
} OwnerRecord;

void owner_record_clear(OwnerRecord *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OwnerRecord, owner_record_clear)

/* Fills a cleared record. `directory_id` is the id to look for, or NULL. */
bool owner_record_read(OwnerRecord *record, RedisWriter *writer, const char *directory_id,
                       GError **error);

/* Queues the deletion of the record, so that the next directory to join begins a new one. */
void owner_record_queue_reset(RedisWriter *writer, bool taken_over);

/* Queues the writes that add a directory to the record. `topics` may be NULL, which leaves the
 * record's topics and brokers as they are. */
void owner_record_queue_join(RedisWriter *writer, const char *directory_id, const char *topics,
                             const char *brokers);

/* Returns the name of the record's field for a watch. Free it with g_free. */
char *owner_record_watch_field(const char *name);

/* Queues the read of that field. */
void owner_record_queue_watch_read(RedisWriter *writer, const char *name);
