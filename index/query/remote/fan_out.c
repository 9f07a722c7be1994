/* A request starts with the number of a codec in CODECS, and goes on with the selection and the
 * parameters. The number FIELD_SEARCH is followed by a field's name instead, and VOLUMES by
 * nothing. */
#include "index/query/remote/fan_out.h"

#include "index/query/remote/codec.h"
#include "index/query/shard_query.h"

static const CollectorCodec *const CODECS[] = {&count_codec, &series_codec, &field_value_codec,
                                               &split_codec, &distinct_codec};

enum {
    CODEC_COUNT = G_N_ELEMENTS(CODECS),
    FIELD_SEARCH = -1,
    VOLUMES = -2,
};

typedef void (*ReplyAdder)(void *sum, ByteReader *reply, QueryContext *context);

static void ask_shards(Shards *shards, QueryContext *context, const Buffer *request, ReplyAdder add,
                       void *sum)
{
    if (!query_context_check(context))
        return;
    g_autofree Buffer *replies = g_new0(Buffer, shards->count);
    const ShardQuery query = {slice_of_buffer(request), context, context->deadline,
                              context->cancelled, replies};
    g_autoptr(GError) failure = NULL;
    /* If the query's own time has run out, that is the cause, whichever shard noticed it. */
    if (!shards->ask(shards, &query, &failure) && query_context_check(context))
        query_context_fail(context, failure->code, "%s", failure->message);
    for (unsigned i = 0; i < shards->count; i++) {
        ByteReader reply = byte_reader_of(slice_of_buffer(&replies[i]));
        if (!context->failure)
            add(sum, &reply, context);
        if (!bytes_are_read(&reply))
            query_context_fail(context, ERROR_FAILED, "shard %u: its reply is malformed", i);
        buffer_clear(&replies[i]);
    }
}

void fan_out_collect(const Aggregation *aggregation, QueryContext *context, void *partial)
{
    int number = 0;
    while (number < CODEC_COUNT && CODECS[number]->collector != aggregation->collector)
        number++;
    if (number == CODEC_COUNT) {
        query_context_fail(context, ERROR_FAILED, "this query cannot be sent to the shards");
        return;
    }
    const Selection *selection = aggregation->selection;
    g_auto(Buffer) request = {0};
    bytes_put_number(&request, number);
    bytes_put_number(&request, query_corpus(selection->query) == CORPUS_NGRAMS);
    bytes_put_text(&request, query_text(selection->query));
    bytes_put_text(&request, selection->where ? query_text(selection->where) : NULL);
    bytes_put_number(&request, selection->range.from);
    bytes_put_number(&request, selection->range.to);
    CODECS[number]->write_parameters(aggregation->parameters, &request);
    ask_shards(snapshot_shards(aggregation->snapshot), context, &request,
               CODECS[number]->add_partial, partial);
}

static bool check_request(const ByteReader *request, QueryContext *context)
{
    if (!bytes_are_read(request))
        query_context_fail(context, ERROR_FAILED, "the request is malformed");
    return !context->failure;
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
    Corpus corpus = bytes_take_flag(request) ? CORPUS_NGRAMS : CORPUS_STORIES;
    g_autofree char *text = bytes_take_text(request);
    g_autofree char *filter = bytes_take_text(request);
    g_autoptr(Query) query = query_parse(text ? text : "", corpus, NULL, &context->failure);
    g_autoptr(Query) where =
        query && filter ? query_parse_where(filter, corpus, NULL, &context->failure) : NULL;
    if (context->failure)
        return;
    Selection selection = {.query = query, .where = where};
    selection.range.from = bytes_take_number(request, INT64_MIN, INT64_MAX);
    selection.range.to = bytes_take_number(request, INT64_MIN, INT64_MAX);
    Collector collector = *codec->collector;
    collector.finish = write_partial;
    Aggregation aggregation = {
        .collector = &collector, .snapshot = snapshot, .selection = &selection};
    ParameterMemory memory = {.context = context};
    count_table_init(&memory.texts, 0);
    codec->read_parameters(&aggregation, request, &memory);
    if (check_request(request, context))
        aggregation_run(&aggregation, context, &(PartialWriter){codec, reply});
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
    bytes_put_number(&request, FIELD_SEARCH);
    bytes_put_slice(&request, search->name);
    ask_shards(shards, context, &request, add_field_search, search);
}

static void serve_field_search(QueryContext *context, const Snapshot *snapshot, ByteReader *request,
                               Buffer *reply)
{
    g_auto(FieldSearch) search = field_search_new(bytes_take_slice(request));
    if (!check_request(request, context))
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
    bytes_put_number(&request, VOLUMES);
    ask_shards(shards, context, &request, add_volumes, volumes);
}

static void serve_volumes(QueryContext *context, const Snapshot *snapshot,
                          const ByteReader *request, Buffer *reply)
{
    g_auto(Volumes) volumes = {0};
    GError *failure = NULL;
    if (check_request(request, context) && volumes_measure(context, snapshot, &volumes, &failure)) {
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
    int64_t number = bytes_take_number(&reader, VOLUMES, CODEC_COUNT - 1);
    if (number == VOLUMES)
        serve_volumes(context, snapshot, &reader, reply);
    else if (number == FIELD_SEARCH)
        serve_field_search(context, snapshot, &reader, reply);
    else
        serve_aggregation(CODECS[number], context, snapshot, &reader, reply);
    return query_context_finish(context, error);
}
