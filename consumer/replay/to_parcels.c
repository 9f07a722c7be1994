/* Replay into a cluster: records are sorted into record batches, which are delivered whenever they
 * have grown large enough to make good segments. */
#include "consumer/intake.h"
#include "consumer/replay/first_rejects.h"

enum {
    DELIVER_BYTES = 128 << 20
};

typedef struct {
    Run run;
    const ReplayCourier *courier;
    WindowCounts *summary;
    ShardBatches shard_batches;
    FirstRejects *rejects;
} ParcelReplay;

static bool deliver(ParcelReplay *replay, GError **error)
{
    const ReplayCourier *courier = replay->courier;
    bool delivered =
        courier->deliver(courier->context, &replay->shard_batches, replay->summary, error);
    shard_batches_empty(&replay->shard_batches);
    return delivered;
}

static bool take_chunk(Run *run, Chunk *chunk, GError **error)
{
    ParcelReplay *replay = (ParcelReplay *)run;
    first_rejects_decode(replay->rejects, chunk, run->input_format,
                         (Intake){.shard_batches = &replay->shard_batches});
    first_rejects_report(replay->rejects, run);
    bool due = chunk->live || replay->shard_batches.bytes >= DELIVER_BYTES;
    chunk_free(chunk);
    return !due || deliver(replay, error);
}

static uint64_t count_records(Run *run)
{
    return ((ParcelReplay *)run)->summary->read;
}

bool replay_by_courier(const ReplayCourier *courier, InputFormat *input_format,
                       const ReplaySource *source, const ReplayObserver *observer,
                       WindowCounts *summary, GError **error)
{
    *summary = (WindowCounts){0};
    g_autoptr(FirstRejects) rejects = first_rejects_new();
    ParcelReplay replay = {
        .run = {.input_format = input_format,
                .source = source,
                .observer = observer,
                .take = take_chunk,
                .count = count_records},
        .courier = courier,
        .summary = summary,
        .shard_batches = shard_batches_new(courier->shards),
        .rejects = rejects,
    };
    bool read = run_all(&replay.run, error);
    /* What was read before a failure is kept too. */
    bool delivered = deliver(&replay, read ? error : NULL);
    shard_batches_clear(&replay.shard_batches);
    return read && delivered;
}
