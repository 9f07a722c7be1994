/* Finds a page of search results in a cluster's shards, in up to three steps:
 *
 * 1. For relevance, each shard sends its share of BM25's statistics.
 * 2. Each lists its first hits, as far as the page's end. The lists are merged.
 * 3. The shards send the page's stories, as excerpts of their segments.
 *
 * The order is that of an ordinary snapshot which has the shards' parts one after another. */
#pragma once

#include "index/query/remote/steps.h"
#include "index/query/search.h"

typedef struct {
    GArray *hits; /* of RankedHit, which refer to `excerpts` */
    Snapshot excerpts;
    bool has_more;
} ShardPage;

void shard_page_clear(ShardPage *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ShardPage, shard_page_clear)

/* Fills a zeroed page. The options pass search_suits_shards. Returns false if the evaluation has
 * failed. */
bool shard_search_page(QueryContext *context, Shards *shards, const Selection *selection,
                       const SearchOptions *options, ShardPage *page);

/* A shard's side of each step. The step's number has been read. */
void shard_search_serve_statistics(QueryContext *context, const Snapshot *snapshot,
                                   ByteReader *request, Buffer *reply);
void shard_search_serve_hits(QueryContext *context, const Snapshot *snapshot, ByteReader *request,
                             Buffer *reply);
void shard_search_serve_excerpts(QueryContext *context, const Snapshot *snapshot,
                                 ByteReader *request, Buffer *reply);
