#include "index/query/remote/steps.h"

void step_ask(Shards *shards, QueryContext *context, const Buffer *request, ReplyAdder add,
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

bool step_check_request(const ByteReader *request, QueryContext *context)
{
    if (!bytes_are_read(request))
        query_context_fail(context, ERROR_FAILED, "the request is malformed");
    return !context->failure;
}

void sent_selection_clear(SentSelection *sent)
{
    g_clear_pointer(&sent->query, query_unref);
    g_clear_pointer(&sent->where, query_unref);
}

void step_put_selection(Buffer *request, const Selection *selection)
{
    bytes_put_number(request, query_corpus(selection->query) == CORPUS_NGRAMS);
    bytes_put_text(request, query_text(selection->query));
    bytes_put_text(request, selection->where ? query_text(selection->where) : NULL);
    bytes_put_number(request, selection->range.from);
    bytes_put_number(request, selection->range.to);
}

bool step_take_selection(ByteReader *request, QueryContext *context, SentSelection *sent)
{
    Corpus corpus = bytes_take_flag(request) ? CORPUS_NGRAMS : CORPUS_STORIES;
    g_autofree char *text = bytes_take_text(request);
    g_autofree char *filter = bytes_take_text(request);
    sent->query = query_parse(text ? text : "", corpus, NULL, &context->failure);
    if (sent->query && filter)
        sent->where = query_parse_where(filter, corpus, NULL, &context->failure);
    sent->selection = (Selection){.query = sent->query, .where = sent->where};
    sent->selection.range.from = bytes_take_number(request, INT64_MIN, INT64_MAX);
    sent->selection.range.to = bytes_take_number(request, INT64_MIN, INT64_MAX);
    return !context->failure;
}
