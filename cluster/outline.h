/* An outline says what a shard holds at one moment, and how it is doing, without any of its
 * stories. Nodes ask each other for outlines all the time, and for stories only when they read
 * some (listing.h). */
#pragma once

#include "base/bytes.h"
#include "index/store/snapshot.h"

#include <jansson.h>

/* Zero it to begin. */
typedef struct {
    uint64_t version;
    SnapshotSummary summary;
    json_t *reject_counts;
    char *notices;   /* its node's problems with its topics, a line each; or NULL */
    int64_t lag;     /* Kafka messages that the shard has yet to read */
    bool current;    /* it holds all that waited in Kafka when its node started */
    bool taken_over; /* it holds all that its partition had when its node took it */
} Outline;

void outline_clear(Outline *outline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outline, outline_clear)

/* Sets the version and the summary. The version is a hash that changes with the stories, with the
 * files that hold them, and with `epoch`, which is the owner's or 0. */
void outline_describe(Outline *outline, const Snapshot *snapshot, uint64_t epoch);

void outline_write(const Outline *outline, Buffer *reply);
Outline outline_read(ByteReader *reply);
