/* Replay into a cluster: records are sorted into parcels, which are delivered whenever they have
 * grown large enough to make good segments. */
#include "consumer/intake.h"
#include "consumer/replay/first_rejects.h"

enum {
    DELIVER_BYTES = 128 << 20
};

typedef struct {
    Run run;
    const ReplayCourier *courier;
    WindowCounts *summary;
    Parcels parcels;
    FirstRejects *rejects;
} ParcelReplay;

static bool deliver(ParcelReplay *replay, GError **error)
{
    const ReplayCourier *courier = replay->courier;
    bool delivered = courier->deliver(courier->context, &replay->parcels, replay->summary, error);
    parcels_empty(&replay->parcels);
    return delivered;
}

static bool take_chunk(Run *run, Chunk *chunk, GError **error)
{
    ParcelReplay *replay = (ParcelReplay *)run;
    first_rejects_decode(replay->rejects, chunk, run->feed, (Intake){.parcels = &replay->parcels});
    first_rejects_report(replay->rejects, run);
    bool due = chunk->live || replay->parcels.bytes >= DELIVER_BYTES;
    chunk_free(chunk);
    return !due || deliver(replay, error);
}

static uint64_t count_records(Run *run)
{
    return ((ParcelReplay *)run)->summary->read;
}

bool replay_by_courier(const ReplayCourier *courier, Feed *feed, const ReplaySource *source,
                       const ReplayObserver *observer, WindowCounts *summary, GError **error)
{
    *summary = (WindowCounts){0};
    g_autoptr(FirstRejects) rejects = first_rejects_new();
    ParcelReplay replay = {
        .run = {.feed = feed,
                .source = source,
                .observer = observer,
                .take = take_chunk,
                .count = count_records},
        .courier = courier,
        .summary = summary,
        .parcels = parcels_for(courier->shards),
        .rejects = rejects,
    };
    bool read = run_all(&replay.run, error);
    /* What was read before a failure is kept too. */
    bool delivered = deliver(&replay, read ? error : NULL);
    parcels_clear(&replay.parcels);
    return read && delivered;
}
