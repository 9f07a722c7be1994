/* What the steps of a query have in common on their way to the shards and back.
 *
 * A request starts with a number. That is a ShardStep, or else the place of a collector's codec in
 * fan_out.c. The bytes are part of the cluster's protocol, whose version is in cluster/owner.h. */
#pragma once

#include "base/bytes.h"
#include "index/query/match/segment_selection.h"
#include "index/store/shards.h"

typedef enum {
    STEP_EXCERPTS = -5,
    STEP_HITS,
    STEP_STATISTICS,
    STEP_VOLUMES,
    STEP_FIELD_SEARCH,
} ShardStep;

/* Reads one shard's reply into `sum`. */
typedef void (*ReplyAdder)(void *sum, ByteReader *reply, QueryContext *context);

/* Sends the request to every shard, and adds their replies in order of number. A failure goes to
 * the context. */
void step_ask(Shards *shards, QueryContext *context, const Buffer *request, ReplyAdder add,
              void *sum);

/* Fails the evaluation unless the whole request has been read. Returns false if it has failed. */
bool step_check_request(const ByteReader *request, QueryContext *context);

/* A selection that owns its queries. */
typedef struct {
    Selection selection;
    Query *query;
    Query *where;
} SentSelection;

void sent_selection_clear(SentSelection *sent);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SentSelection, sent_selection_clear)

void step_put_selection(Buffer *request, const Selection *selection);

/* Fills a zeroed `sent`. Returns false if the evaluation has failed. */
bool step_take_selection(ByteReader *request, QueryContext *context, SentSelection *sent);
