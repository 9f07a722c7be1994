#include "cluster/outline.h"

#include <xxhash.h>

/* Beyond any story's time, and small enough for the calendar's arithmetic. */
#define FURTHEST_TIME (INT64_C(1) << 52)

void outline_clear(Outline *outline)
{
    g_free(outline->summary.damage);
    json_decref(outline->reject_counts);
    g_free(outline->notices);
    *outline = (Outline){0};
}

/* A hidden story never comes back, so the number of live ones stands for the bitmap. */
void outline_describe(Outline *outline, const Snapshot *snapshot, uint64_t epoch)
{
    outline->summary = snapshot_summarise(snapshot);
    uint64_t version = XXH3_64bits_withSeed(&outline->summary.damaged, sizeof(size_t), epoch);
    for (size_t i = 0; i < snapshot->part_count; i++) {
        const SnapshotPart *part = &snapshot->parts[i];
        const uint64_t facts[] = {segment_fingerprint(part->segment), part->live,
                                  g_str_hash(segment_name(part->segment))};
        version = XXH3_64bits_withSeed(facts, sizeof facts, version);
    }
    outline->version = version;
}

void outline_write(const Outline *outline, Buffer *reply)
{
    const SnapshotSummary *summary = &outline->summary;
    bytes_put_key(reply, outline->version);
    bytes_put_number(reply, (int64_t)summary->segments);
    bytes_put_number(reply, (int64_t)summary->stories);
    if (summary->stories) {
        bytes_put_number(reply, summary->times.from);
        bytes_put_number(reply, summary->times.to);
    }
    bytes_put_number(reply, (int64_t)summary->damaged);
    bytes_put_text(reply, summary->damage);
    g_autofree char *counts = json_dumps(outline->reject_counts, JSON_COMPACT);
    bytes_put_text(reply, counts);
    bytes_put_text(reply, outline->notices);
    bytes_put_number(reply, outline->lag);
    bytes_put_number(reply, outline->current);
    bytes_put_number(reply, outline->taken_over);
}

Outline outline_read(ByteReader *reply)
{
    Outline outline = {.version = bytes_take_key(reply)};
    SnapshotSummary *summary = &outline.summary;
    summary->segments = (size_t)bytes_take_number(reply, 0, UINT32_MAX);
    summary->stories = (uint64_t)bytes_take_number(reply, 0, INT64_MAX);
    summary->times = (TimeRange){TIME_NO_END, TIME_NO_START};
    if (summary->stories) {
        summary->times.from = bytes_take_number(reply, -FURTHEST_TIME, FURTHEST_TIME);
        summary->times.to = bytes_take_number(reply, -FURTHEST_TIME, FURTHEST_TIME);
    }
    summary->damaged = (size_t)bytes_take_number(reply, 0, UINT32_MAX);
    summary->damage = bytes_take_text(reply);
    Slice counts = bytes_take_slice(reply);
    outline.reject_counts = json_loadb(counts.data, counts.length, 0, NULL);
    outline.notices = bytes_take_text(reply);
    outline.lag = bytes_take_sum(reply);
    outline.current = bytes_take_flag(reply);
    outline.taken_over = bytes_take_flag(reply);
    return outline;
}
