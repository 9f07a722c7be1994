/* Says where a shard's owner can be asked: SHARD/owners/EPOCH. It decides nothing: Kafka hands out
 * the shards, and the manifests fence an owner that has been replaced. Each owner writes only the
 * file of its own epoch, so one that wakes late cannot overwrite its successor's. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    CLAIM_SECRET_LENGTH = 32
};

/* Whoever can read the claim knows both secrets: a request shows the first, and its reply the
 * second. They die with the claim, so whatever takes over a dead node's port learns nothing. */
typedef struct {
    uint64_t epoch; /* 0 if the shard has never been claimed */
    char *url;      /* NULL if no node serves the shard, and its files are all there is */
    char question[CLAIM_SECRET_LENGTH + 1];
    char answer[CLAIM_SECRET_LENGTH + 1];
} Claim;

void claim_clear(Claim *claim);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Claim, claim_clear)

/* With new secrets. `url` may be NULL. */
Claim claim_new(uint64_t epoch, const char *url);

/* Fills a cleared claim with the newest. */
bool claim_read(const char *shard, Claim *claim, GError **error);

/* Also removes the older ones. */
bool claim_write(const char *shard, const Claim *claim, GError **error);
