/* A pin keeps one snapshot of a shard on its owner, so that all the steps of another process's
 * query see the same stories.
 *
 * A reader numbers its pins, and lists those that it still holds whenever it asks for an outline.
 * The owner drops the others, and cancels any work on them. So a lost message leaks nothing. The
 * pins of a reader that has gone silent are dropped after CLUSTER_PIN_TIMEOUT.
 *
 * Any thread may call these functions. */
#pragma once

#include "base/bytes.h"
#include "index/store/snapshot.h"

#include <stdatomic.h>

typedef struct {
    uint64_t reader; /* a random number for each process */
    int64_t number;  /* from 1; 0 for no pin */
} PinName;

void pin_name_write(PinName name, Buffer *request);
PinName pin_name_read(ByteReader *request);

/* The reader's side: the pins that one process holds, on whichever shards. */
typedef struct HeldPins HeldPins;

HeldPins *held_pins_new(void);
void held_pins_free(HeldPins *held);

/* Names a new pin. Call it before sending the request that makes the pin. */
PinName held_pins_add(HeldPins *held);
void held_pins_remove(HeldPins *held, PinName name);
void held_pins_write(HeldPins *held, Buffer *request);

/* The owner's side: the pins on one shard. */
typedef struct ShardPins ShardPins;

typedef struct {
    Snapshot *snapshot;
    atomic_bool dropped; /* whoever is working on the snapshot should stop */
} Pin;

ShardPins *shard_pins_new(void);
void shard_pins_free(ShardPins *pins);

/* Takes a reference to `snapshot`. A name without a number pins nothing. */
void shard_pins_add(ShardPins *pins, PinName name, uint64_t version, Snapshot *snapshot);

/* Reads what held_pins_write wrote, and drops the pins that the reader no longer holds. */
void shard_pins_renew(ShardPins *pins, ByteReader *request);

/* Drops the pins of silent readers. `now` is monotonic. */
void shard_pins_expire(ShardPins *pins, int64_t now);

/* Drops all pins, and accepts no more. */
void shard_pins_close(ShardPins *pins);

/* Pins a version again, under `name`, until shard_pins_return. Fails with ERROR_FENCED if that
 * version has no pin now. */
Pin *shard_pins_borrow(ShardPins *pins, PinName name, uint64_t version, GError **error);
void shard_pins_return(ShardPins *pins, Pin *pin);
