/* Says where a shard's owner can be asked: SHARD/owners/EPOCH. It decides nothing: Kafka hands out
 * the shards, and the manifests fence an owner that has been replaced. Each owner writes only the
 * file of its own epoch, so one that wakes late cannot overwrite its successor's. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    OWNER_SECRET_LENGTH = 32
};

/* The version of all that nodes send each other: see peer.h. */
enum {
    PEER_WIRE_VERSION = 3
};

/* Whoever can read the owner file knows both secrets: a request shows the first, and its reply the
 * second. They change with each owner, so whatever takes over a dead node's port learns nothing.
 */
typedef struct {
    uint64_t epoch;        /* 0 if the shard has never had an owner */
    char *url;             /* NULL if no node serves the shard, and its files are all there is */
    unsigned wire_version; /* that its node speaks */
    char question[OWNER_SECRET_LENGTH + 1];
    char answer[OWNER_SECRET_LENGTH + 1];
} ShardOwner;

void shard_owner_clear(ShardOwner *owner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ShardOwner, shard_owner_clear)

/* Returns an owner with new secrets. `url` may be NULL. */
ShardOwner shard_owner_new(uint64_t epoch, const char *url);

/* Fills a cleared `owner` from the newest owner file in the directory `shard`. */
bool shard_owner_read(const char *shard, ShardOwner *owner, GError **error);

/* Writes the owner's file durably, and removes those of earlier owners. */
bool shard_owner_write(const char *shard, const ShardOwner *owner, GError **error);

/* Locks the file that the owner has written, to show that it is alive even to those who cannot
 * reach its address. The lock lasts until the returned descriptor is closed, or the process dies.
 * Returns -1 on failure, with ERROR_FENCED if a successor has removed the file. */
int shard_owner_lock(const char *shard, const ShardOwner *owner, GError **error);

/* Whether some process holds that lock. */
bool shard_owner_is_alive(const char *shard, const ShardOwner *owner);
