#include "index/query/remote/shard_search.h"

#include "index/query/limits.h"
#include "index/query/match/time_order.h"
#include "index/query/search/relevance.h"
#include "index/segment/builder.h"
#include "index/segment/rebuild.h"
#include "index/store/disk.h"

#include <math.h>

/* A hit from a shard. In `ranked`, the parts of all shards are numbered in one sequence. */
typedef struct {
    RankedHit ranked;
    uint64_t fingerprint; /* of its segment */
} ShardHit;

typedef struct {
    GArray *hits;   /* of ShardHit */
    uint32_t parts; /* of the shards so far */
    Reservation reservation;
} HitList;

/* The stories of one segment that are on the page. */
typedef struct {
    uint64_t fingerprint;
    size_t first; /* the index of the first in PageStories.stories */
    size_t count;
} WantedExcerpt;

typedef struct {
    Buffer excerpts;     /* of WantedExcerpt */
    Buffer stories;      /* of uint32_t */
    SnapshotPart *parts; /* one for each of `excerpts` */
} PageStories;

void shard_page_clear(ShardPage *page)
{
    g_clear_pointer(&page->hits, g_array_unref);
    for (size_t i = 0; i < page->excerpts.part_count; i++)
        if (page->excerpts.parts[i].segment)
            segment_unref(page->excerpts.parts[i].segment);
    g_free((void *)page->excerpts.parts);
}

void shard_search_serve_statistics(QueryContext *context, const Snapshot *snapshot,
                                   ByteReader *request, Buffer *reply)
{
    g_auto(SentSelection) sent = {0};
    if (!step_take_selection(request, context, &sent) || !step_check_request(request, context))
        return;
    g_auto(Bm25Statistics) statistics = {0};
    bm25_statistics_gather(&statistics, context, snapshot, sent.query);
    if (!context->failure)
        bm25_statistics_write(&statistics, reply);
}

static void add_statistics(void *sum, ByteReader *reply, G_GNUC_UNUSED QueryContext *context)
{
    bm25_statistics_add(sum, reply);
}

static void append_statistics(QueryContext *context, Shards *shards, const Selection *selection,
                              Buffer *bytes)
{
    g_auto(Buffer) request = {0};
    bytes_put_number(&request, STEP_STATISTICS);
    step_put_selection(&request, selection);
    g_auto(Bm25Statistics) statistics = bm25_statistics_new(selection->query);
    step_ask(shards, context, &request, add_statistics, &statistics);
    bm25_statistics_write(&statistics, bytes);
}

typedef struct {
    const Snapshot *snapshot;
    Buffer *reply;
    uint64_t wanted;
} HitSender;

/* A flag before each hit says that the list goes on. Returns whether more are wanted. */
static bool send_hit(HitSender *sender, RankedHit hit)
{
    uint64_t score;
    memcpy(&score, &hit.score, sizeof score);
    bytes_put_number(sender->reply, true);
    bytes_put_key(sender->reply, score);
    bytes_put_number(sender->reply, hit.time);
    bytes_put_number(sender->reply, hit.part);
    bytes_put_number(sender->reply, hit.story);
    bytes_put_key(sender->reply, segment_fingerprint(sender->snapshot->parts[hit.part].segment));
    return --sender->wanted > 0;
}

static bool send_in_time_order(SegmentSelection *selected, uint32_t story, int64_t time,
                               void *sender)
{
    return send_hit(sender, (RankedHit){0, time, selected->part, story});
}

void shard_search_serve_hits(QueryContext *context, const Snapshot *snapshot, ByteReader *request,
                             Buffer *reply)
{
    g_auto(SentSelection) sent = {0};
    if (!step_take_selection(request, context, &sent))
        return;
    SearchOrder order = (SearchOrder)bytes_take_number(request, SEARCH_NEWEST, SEARCH_RELEVANCE);
    int64_t wanted =
        bytes_take_number(request, 1, LIMIT_SHARD_PAGE_OFFSET + LIMIT_SHARD_PAGE_HITS + 1);
    g_auto(Bm25Statistics) statistics = bm25_statistics_new(sent.query);
    if (order == SEARCH_RELEVANCE)
        bm25_statistics_add(&statistics, request);
    if (!step_check_request(request, context))
        return;
    bytes_put_number(reply, (int64_t)snapshot->part_count);
    HitSender sender = {snapshot, reply, (uint64_t)wanted};
    if (order == SEARCH_RELEVANCE) {
        g_autoptr(GArray) ranked =
            relevance_rank(context, snapshot, &sent.selection, &statistics, sender.wanted);
        for (guint i = 0; ranked && i < ranked->len; i++)
            send_hit(&sender, g_array_index(ranked, RankedHit, i));
    } else {
        time_order_visit(context, snapshot, &sent.selection, order == SEARCH_NEWEST,
                         send_in_time_order, &sender);
    }
    bytes_put_number(reply, false);
}

static void add_hits(void *sum, ByteReader *reply, QueryContext *context)
{
    HitList *list = sum;
    int64_t parts = bytes_take_number(reply, 0, UINT32_MAX - list->parts);
    while (bytes_take_flag(reply)) {
        ShardHit hit;
        uint64_t score = bytes_take_key(reply);
        memcpy(&hit.ranked.score, &score, sizeof score);
        reply->failed |= !isfinite(hit.ranked.score);
        hit.ranked.time = bytes_take_sum(reply);
        hit.ranked.part = list->parts + (uint32_t)bytes_take_number(reply, 0, parts - 1);
        hit.ranked.story = (uint32_t)bytes_take_number(reply, 0, UINT32_MAX);
        hit.fingerprint = bytes_take_key(reply);
        g_array_append_val(list->hits, hit);
    }
    list->parts += (uint32_t)parts;
    /* Sorting takes a second copy of the hits. */
    query_context_reserve(context, &list->reservation, 2 * sizeof(ShardHit) * list->hits->len);
}

static int compare_oldest_first(gconstpointer a, gconstpointer b)
{
    return -ranked_hit_compare(a, b);
}

/* Returns a new, sorted array of ShardHit. It has the page's hits, and any that follow them. */
static GArray *list_hits(QueryContext *context, Shards *shards, const Selection *selection,
                         const SearchOptions *options)
{
    g_auto(Buffer) request = {0};
    bytes_put_number(&request, STEP_HITS);
    step_put_selection(&request, selection);
    bytes_put_number(&request, options->order);
    bytes_put_number(&request, (int64_t)(options->offset + options->limit + 1));
    if (options->order == SEARCH_RELEVANCE)
        append_statistics(context, shards, selection, &request);
    HitList list = {.hits = g_array_new(false, false, sizeof(ShardHit))};
    step_ask(shards, context, &request, add_hits, &list);
    if (context->failure)
        g_array_set_size(list.hits, 0);
    g_array_sort(list.hits,
                 options->order == SEARCH_OLDEST ? compare_oldest_first : ranked_hit_compare);
    reservation_clear(&list.reservation);
    return g_array_remove_range(list.hits, 0, (guint)MIN(options->offset, list.hits->len));
}

static const Segment *find_segment(const Snapshot *snapshot, uint64_t fingerprint)
{
    for (size_t i = 0; i < snapshot->part_count; i++)
        if (segment_fingerprint(snapshot->parts[i].segment) == fingerprint)
            return snapshot->parts[i].segment;
    return NULL;
}

static void send_excerpt(QueryContext *context, const Segment *segment, const Buffer *stories,
                         Buffer *reply)
{
    const Segment *current = segment_for_queries(segment, &context->failure);
    g_autoptr(Segment) excerpt =
        current ? segment_excerpt(current, BUFFER_ITEMS(stories, uint32_t),
                                  BUFFER_COUNT(stories, uint32_t), &context->failure)
                : NULL;
    if (excerpt)
        bytes_put_slice(reply, slice_of_bytes(segment_bytes(excerpt)));
}

/* Every shard gets the whole list, and replies with a flag, the number and the bytes of each
 * excerpt that it can make. */
void shard_search_serve_excerpts(QueryContext *context, const Snapshot *snapshot,
                                 ByteReader *request, Buffer *reply)
{
    g_auto(Buffer) stories = {0};
    g_auto(Reservation) reservation = {0};
    int64_t count = bytes_take_number(request, 0, LIMIT_SHARD_PAGE_HITS);
    for (int64_t number = 0; number < count && query_context_check(context); number++) {
        const Segment *segment = find_segment(snapshot, bytes_take_key(request));
        int64_t last = segment ? segment_info(segment)->stories - 1 : UINT32_MAX;
        int64_t story = -1;
        stories.length = 0;
        for (int64_t left = bytes_take_number(request, 1, LIMIT_SHARD_PAGE_HITS); left > 0;
             left--) {
            story = bytes_take_number(request, story + 1, last);
            BUFFER_PUSH(&stories, uint32_t, (uint32_t)story);
        }
        if (segment && !request->failed) {
            bytes_put_number(reply, true);
            bytes_put_number(reply, number);
            send_excerpt(context, segment, &stories, reply);
            query_context_reserve(context, &reservation, reply->capacity);
        }
    }
    bytes_put_number(reply, false);
    step_check_request(request, context);
}

static void add_excerpts(void *sum, ByteReader *reply, QueryContext *context)
{
    const PageStories *wanted = sum;
    int64_t count = (int64_t)BUFFER_COUNT(&wanted->excerpts, WantedExcerpt);
    while (!context->failure && bytes_take_flag(reply)) {
        int64_t number = bytes_take_number(reply, 0, count - 1);
        Slice sent = bytes_take_slice(reply);
        SnapshotPart *part = &wanted->parts[number];
        if (reply->failed || part->segment)
            continue;
        g_autoptr(GBytes) bytes = g_bytes_new(sent.data, sent.length);
        part->segment = segment_open(bytes, "an excerpt from another node", &context->failure);
        part->live = (uint32_t)BUFFER_ITEMS(&wanted->excerpts, WantedExcerpt)[number].count;
        reply->failed |= part->segment && segment_info(part->segment)->stories != part->live;
    }
}

static int compare_places(gconstpointer a, gconstpointer b)
{
    const RankedHit *left = &(*(const ShardHit *const *)a)->ranked;
    const RankedHit *right = &(*(const ShardHit *const *)b)->ranked;
    if (left->part != right->part)
        return left->part < right->part ? -1 : 1;
    return (left->story > right->story) - (left->story < right->story);
}

/* Groups the hits by segment, and makes each refer to its place in that segment's excerpt. */
static void plan_excerpts(GArray *hits, PageStories *wanted)
{
    g_autoptr(GPtrArray) by_place = g_ptr_array_sized_new(hits->len);
    for (guint i = 0; i < hits->len; i++)
        g_ptr_array_add(by_place, &g_array_index(hits, ShardHit, i));
    g_ptr_array_sort(by_place, compare_places);
    uint32_t part = 0;
    for (guint i = 0; i < hits->len; i++) {
        ShardHit *hit = by_place->pdata[i];
        if (i == 0 || hit->ranked.part != part)
            BUFFER_PUSH(&wanted->excerpts, WantedExcerpt, (WantedExcerpt){hit->fingerprint, i, 0});
        part = hit->ranked.part;
        BUFFER_PUSH(&wanted->stories, uint32_t, hit->ranked.story);
        hit->ranked.part = (uint32_t)BUFFER_COUNT(&wanted->excerpts, WantedExcerpt) - 1;
        WantedExcerpt *excerpt = BUFFER_ITEMS(&wanted->excerpts, WantedExcerpt) + hit->ranked.part;
        hit->ranked.story = (uint32_t)excerpt->count++;
    }
}

static void fetch_excerpts(QueryContext *context, Shards *shards, GArray *hits, Snapshot *excerpts)
{
    PageStories wanted = {0};
    plan_excerpts(hits, &wanted);
    size_t count = BUFFER_COUNT(&wanted.excerpts, WantedExcerpt);
    g_auto(Buffer) request = {0};
    bytes_put_number(&request, STEP_EXCERPTS);
    bytes_put_number(&request, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        WantedExcerpt excerpt = BUFFER_ITEMS(&wanted.excerpts, WantedExcerpt)[i];
        bytes_put_key(&request, excerpt.fingerprint);
        bytes_put_number(&request, (int64_t)excerpt.count);
        for (size_t j = excerpt.first; j < excerpt.first + excerpt.count; j++)
            bytes_put_number(&request, BUFFER_ITEMS(&wanted.stories, uint32_t)[j]);
    }
    wanted.parts = g_new0(SnapshotPart, count);
    *excerpts = (Snapshot){wanted.parts, count};
    step_ask(shards, context, &request, add_excerpts, &wanted);
    for (size_t i = 0; i < count; i++)
        if (!wanted.parts[i].segment)
            query_context_fail(context, ERROR_FAILED, "no shard sent a story that one had listed");
    buffer_clear(&wanted.excerpts);
    buffer_clear(&wanted.stories);
}

bool shard_search_page(QueryContext *context, Shards *shards, const Selection *selection,
                       const SearchOptions *options, ShardPage *page)
{
    g_autoptr(GArray) hits = list_hits(context, shards, selection, options);
    page->has_more = hits->len > options->limit;
    g_array_set_size(hits, (guint)MIN(hits->len, options->limit));
    if (hits->len > 0)
        fetch_excerpts(context, shards, hits, &page->excerpts);
    page->hits = g_array_sized_new(false, false, sizeof(RankedHit), hits->len);
    for (guint i = 0; i < hits->len; i++)
        g_array_append_val(page->hits, g_array_index(hits, ShardHit, i).ranked);
    return !context->failure;
}
