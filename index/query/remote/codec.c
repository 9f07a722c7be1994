#include "index/query/remote/codec.h"

#include "index/limits.h"
#include "index/store/volume.h"

/* Far beyond any story's time, and small enough that sums of a few do not overflow. */
#define FURTHEST_TIME (INT64_C(1) << 60)

void codec_put_buckets(Buffer *buffer, const Buckets *buckets)
{
    bytes_put_number(buffer, (int64_t)buckets->count);
    if (buckets->count == 0)
        return;
    bytes_put_number(buffer, buckets->first);
    bytes_put_number(buffer, buckets->edges ? 0 : buckets->step);
    for (size_t i = 1; buckets->edges && i <= buckets->count; i++)
        bytes_put_number(buffer, buckets->edges[i] - buckets->edges[i - 1]);
}

Buckets codec_take_buckets(ByteReader *reader, Arena *arena)
{
    Buckets buckets = {.count = (size_t)bytes_take_number(reader, 0, LIMIT_BUCKETS)};
    if (buckets.count == 0)
        return buckets;
    int64_t longest = FURTHEST_TIME / (int64_t)buckets.count;
    buckets.first = bytes_take_number(reader, -FURTHEST_TIME, FURTHEST_TIME);
    buckets.step = bytes_take_number(reader, 0, longest);
    if (buckets.step)
        return buckets;
    buckets.edges = ARENA_ARRAY(arena, int64_t, buckets.count + 1);
    buckets.edges[0] = buckets.first;
    for (size_t i = 1; i <= buckets.count; i++)
        buckets.edges[i] = buckets.edges[i - 1] + bytes_take_number(reader, 0, longest);
    return buckets;
}

void codec_put_tone(Buffer *buffer, const ToneSum *tone)
{
    bytes_put_number(buffer, tone->sum);
    bytes_put_number(buffer, tone->scored);
    bytes_put_number(buffer, tone->negative);
    bytes_put_number(buffer, tone->positive);
}

void codec_add_tone(ByteReader *reader, ToneSum *tone)
{
    tone->sum += bytes_take_sum(reader);
    tone->scored += bytes_take_sum(reader);
    tone->negative += bytes_take_sum(reader);
    tone->positive += bytes_take_sum(reader);
}

void codec_put_volumes(Buffer *buffer, const GArray *volumes)
{
    bytes_put_number(buffer, volumes->len);
    for (guint i = 0; i < volumes->len; i++) {
        const Volume *volume = &g_array_index(volumes, Volume, i);
        bytes_put_number(buffer, volume->start);
        bytes_put_number(buffer, (int64_t)volume->stories);
        bytes_put_number(buffer, (int64_t)volume->hidden);
        bytes_put_number(buffer, (int64_t)volume->segments);
        bytes_put_number(buffer, (int64_t)volume->bytes);
    }
}

void codec_add_volumes(ByteReader *reader, GArray *volumes)
{
    for (size_t left = bytes_take_length(reader); left > 0 && !reader->failed; left--) {
        Volume volume = {.start = bytes_take_sum(reader)};
        volume.stories = (uint64_t)bytes_take_sum(reader);
        volume.hidden = (uint64_t)bytes_take_sum(reader);
        volume.segments = (uint64_t)bytes_take_sum(reader);
        volume.bytes = (uint64_t)bytes_take_sum(reader);
        g_array_append_val(volumes, volume);
    }
    volume_add_up(volumes);
}

bool codec_take_wants_tone(ByteReader *reader, const Aggregation *aggregation,
                           QueryContext *context)
{
    bool tone = bytes_take_flag(reader);
    selection_check_tone(context, aggregation->selection, tone);
    return tone;
}
