/* The first round of a search by relevance: what BM25 needs to know about all live stories. Taking
 * these figures from the whole snapshot keeps a story's score independent of its segment. */
#pragma once

#include "base/bytes.h"
#include "index/query/aggregate/collector.h"

/* Each word or phrase that a query asks for is one term of the BM25 sum. So is an EXCEPT, so that
 * the matches that it leaves out add nothing to a score. */
typedef struct {
    const QueryNode *phrase;
    int64_t stories; /* how many stories hold it */
} Bm25Term;

typedef struct {
    GArray *terms; /* of Bm25Term */
    /* These counts are whole numbers, which doubles add exactly in any order. */
    double stories;
    double words;
} Bm25Statistics;

/* The statistics of no stories. They borrow the query. */
Bm25Statistics bm25_statistics_new(const Query *query);

void bm25_statistics_clear(Bm25Statistics *statistics);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bm25Statistics, bm25_statistics_clear)

/* Fills zeroed statistics, or leaves them as they are if the evaluation fails. */
void bm25_statistics_gather(Bm25Statistics *statistics, QueryContext *context,
                            const Snapshot *snapshot, const Query *query);

/* bm25_statistics_add adds the statistics that another process wrote for the same query. */
void bm25_statistics_write(const Bm25Statistics *statistics, Buffer *bytes);
void bm25_statistics_add(Bm25Statistics *statistics, ByteReader *bytes);
