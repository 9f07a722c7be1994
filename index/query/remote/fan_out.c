#include "index/query/remote/fan_out.h"

#include "index/query/remote/codec.h"
#include "index/query/remote/shard_search.h"
#include "index/query/remote/steps.h"
#include "index/query/shard_query.h"

static const CollectorCodec *const CODECS[] = {
    &count_codec,    &series_codec, &field_value_codec, &split_codec,
    &distinct_codec, &top_codec,    &term_counter_codec};

enum {
    CODEC_COUNT = G_N_ELEMENTS(CODECS)
};

void fan_out_collect(const Aggregation *aggregation, QueryContext *context, void *partial)
{
    int number = 0;
    while (number < CODEC_COUNT && CODECS[number]->collector != aggregation->collector)
        number++;
    if (number == CODEC_COUNT) {
        query_context_fail(context, ERROR_FAILED, "this query cannot be sent to the shards");
        return;
    }
    g_auto(Buffer) request = {0};
    bytes_put_number(&request, number);
    step_put_selection(&request, aggregation->selection);
    CODECS[number]->write_parameters(aggregation->parameters, &request);
    step_ask(snapshot_shards(aggregation->snapshot), context, &request, CODECS[number]->add_partial,
             partial);
}

typedef struct {
    const CollectorCodec *codec;
    Buffer *reply;
} PartialWriter;

/* On a shard, this takes the place of the collector's `finish`. */
static void write_partial(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    const PartialWriter *writer = answer;
    writer->codec->write_partial(partial, writer->reply);
}

static void serve_aggregation(const CollectorCodec *codec, QueryContext *context,
                              const Snapshot *snapshot, ByteReader *request, Buffer *reply)
{
    g_auto(SentSelection) sent = {0};
    if (!step_take_selection(request, context, &sent))
        return;
    Collector collector = *codec->collector;
    collector.finish = write_partial;
    Aggregation aggregation = {
        .collector = &collector, .snapshot = snapshot, .selection = &sent.selection};
    ParameterMemory memory = {.context = context};
    count_table_init(&memory.texts, 0);
    codec->read_parameters(&aggregation, request, &memory);
    if (step_check_request(request, context))
        aggregation_run(&aggregation, context, &(PartialWriter){codec, reply});
    if (memory.owned)
        memory.free_owned(memory.owned);
    count_table_clear(&memory.texts);
    arena_clear(&memory.arena);
}

static void add_field_search(void *sum, ByteReader *reply, G_GNUC_UNUSED QueryContext *context)
{
    FieldSearch *search = sum;
    search->is_found |= bytes_take_flag(reply);
    for (size_t left = bytes_take_length(reply); left > 0; left--)
        field_search_add_other(search, bytes_take_slice(reply));
}

void fan_out_search_field(Shards *shards, QueryContext *context, FieldSearch *search)
{
    g_auto(Buffer) request = {0};
    bytes_put_number(&request, STEP_FIELD_SEARCH);
    bytes_put_slice(&request, search->name);
    step_ask(shards, context, &request, add_field_search, search);
}

static void serve_field_search(QueryContext *context, const Snapshot *snapshot, ByteReader *request,
                               Buffer *reply)
{
    g_auto(FieldSearch) search = field_search_new(bytes_take_slice(request));
    if (!step_check_request(request, context))
        return;
    field_search_snapshot(&search, snapshot);
    bytes_put_number(reply, search.is_found);
    bytes_put_number(reply, search.others->len);
    for (guint i = 0; i < search.others->len; i++)
        bytes_put_text(reply, search.others->pdata[i]);
}

static void add_volumes(void *sum, ByteReader *reply, G_GNUC_UNUSED QueryContext *context)
{
    const Volumes *volumes = sum;
    codec_add_volumes(reply, volumes->months);
    codec_add_volumes(reply, volumes->days);
}

void fan_out_measure_volumes(Shards *shards, QueryContext *context, Volumes *volumes)
{
    volumes->months = g_array_new(false, false, sizeof(Volume));
    volumes->days = g_array_new(false, false, sizeof(Volume));
    g_auto(Buffer) request = {0};
    bytes_put_number(&request, STEP_VOLUMES);
    step_ask(shards, context, &request, add_volumes, volumes);
}

static void serve_volumes(QueryContext *context, const Snapshot *snapshot,
                          const ByteReader *request, Buffer *reply)
{
    g_auto(Volumes) volumes = {0};
    GError *failure = NULL;
    if (step_check_request(request, context) &&
        volumes_measure(context, snapshot, &volumes, &failure)) {
        codec_put_volumes(reply, volumes.months);
        codec_put_volumes(reply, volumes.days);
    }
    if (failure)
        context->failure = failure;
}

bool shard_query_serve(QueryContext *context, const Snapshot *snapshot, Slice request,
                       Buffer *reply, GError **error)
{
    ByteReader reader = byte_reader_of(request);
    int64_t number = bytes_take_number(&reader, STEP_EXCERPTS, CODEC_COUNT - 1);
    if (number == STEP_EXCERPTS)
        shard_search_serve_excerpts(context, snapshot, &reader, reply);
    else if (number == STEP_HITS)
        shard_search_serve_hits(context, snapshot, &reader, reply);
    else if (number == STEP_STATISTICS)
        shard_search_serve_statistics(context, snapshot, &reader, reply);
    else if (number == STEP_VOLUMES)
        serve_volumes(context, snapshot, &reader, reply);
    else if (number == STEP_FIELD_SEARCH)
        serve_field_search(context, snapshot, &reader, reply);
    else
        serve_aggregation(CODECS[number], context, snapshot, &reader, reply);
    return query_context_finish(context, error);
}
