/* The claim on a prefix: the hash PREFIX:owner, which says whose data the prefix holds.
 *
 *     id                  random, and new whenever the prefix is claimed afresh
 *     directory:ID        a field for each data directory that has published under this claim
 *     watch:NAME          the ID of the directory that last published the watch
 *     topics, brokers     what the last running monitor read, each between commas
 *     taken_over          present if --redis-take-over began this claim
 *
 * A prefix that a release before claims wrote has rows but no such hash. */
#pragma once

#include "sink/redis/writer.h"

typedef struct {
    char *id; /* "" if there is no claim */
    char *topics;
    char *brokers;
    bool lists_directory;
    bool was_taken_over;
    bool has_watches; /* PREFIX:watches exists */
} Claim;

void claim_clear(Claim *claim);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Claim, claim_clear)

/* Fills a cleared claim. `directory_id` is the id to look for, or NULL. */
bool claim_read(Claim *claim, RedisWriter *writer, const char *directory_id, GError **error);

/* Queues the deletion of the claim, so that the next directory to join begins a new one. */
void claim_queue_reset(RedisWriter *writer, bool taken_over);

/* Queues the writes that add a directory to the claim. `topics` may be NULL, which leaves the
 * claim's topics and brokers as they are. */
void claim_queue_join(RedisWriter *writer, const char *directory_id, const char *topics,
                      const char *brokers);

/* Returns the name of the claim's field for a watch. Free it with g_free. */
char *claim_watch_field(const char *name);
