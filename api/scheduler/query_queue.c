#include "api/scheduler/query_queue.h"

#include "api/limits.h"

enum {
    SMALL_POOL_DIVISOR = 8,
    /* A query is small while this many of its size fit in the small pool. */
    SMALL_QUERIES = 4,
    /* A request is rounded up by this part of it, so that a growing query seldom asks. */
    HEADROOM_DIVISOR = 8,
};

void query_queue_init(QueryQueue *queue, size_t budget, unsigned turns)
{
    size_t small = budget / SMALL_POOL_DIVISOR;
    *queue = (QueryQueue){.capacity = {small, budget - small}, .turns = turns};
}

static void hold(QueryQueue *queue, QueryTicket *ticket, Allotment allotment)
{
    queue->used[ticket->held.pool] -= ticket->held.bytes;
    queue->used[allotment.pool] += allotment.bytes;
    ticket->held = allotment;
}

static size_t held_in(const QueryTicket *ticket, PoolKind pool)
{
    return ticket->held.pool == pool ? ticket->held.bytes : 0;
}

static bool is_past_first_slice(const QueryTicket *ticket)
{
    return ticket->run_time >= QUERY_SLICE_MICROSECONDS;
}

/* The lower the class, the higher the rank. In the small pool, new queries outrank those that have
 * run for a while, which can go on in the main pool. */
static int rank_class(const QueryTicket *ticket, PoolKind pool)
{
    return ticket->has_output ? 0 : 1 + (pool == POOL_SMALL && is_past_first_slice(ticket));
}

/* Returns a new array of all tickets, the highest in rank first. */
static GPtrArray *rank_tickets(const QueryQueue *queue, PoolKind pool)
{
    GPtrArray *ranked = g_ptr_array_sized_new(queue->tickets.length);
    for (int class = 0; ranked->len < queue->tickets.length; class ++)
        for (const GList *link = queue->tickets.head; link; link = link->next)
            if (rank_class(link->data, pool) == class)
                g_ptr_array_add(ranked, link->data);
    return ranked;
}

/* Evicts as few of the lowest tickets as make room for the one at `place`. If all of them together
 * would not, it evicts none, because that ticket has to wait for a higher one anyway. */
static void make_room(const QueryQueue *queue, PoolKind pool, const GPtrArray *ranked, guint place)
{
    const QueryTicket *waiter = ranked->pdata[place];
    size_t needed = queue->used[pool] - held_in(waiter, pool) + waiter->wanted.bytes;
    for (guint i = 0; i < ranked->len; i++) {
        const QueryTicket *ticket = ranked->pdata[i];
        needed -= ticket->evicted ? held_in(ticket, pool) : 0;
    }
    g_autoptr(GPtrArray) victims = g_ptr_array_new();
    for (guint i = ranked->len - 1; i > place && needed > queue->capacity[pool]; i--) {
        QueryTicket *ticket = ranked->pdata[i];
        if (!ticket->has_output && !ticket->evicted && held_in(ticket, pool) > 0) {
            needed -= ticket->held.bytes;
            g_ptr_array_add(victims, ticket);
        }
    }
    for (guint i = 0; i < victims->len && needed <= queue->capacity[pool]; i++)
        ((QueryTicket *)victims->pdata[i])->evicted = true;
}

/* Cuts the request down to what other queries' replies leave, if that is enough. Returns false if
 * it can be met only after a client has read its reply. */
static bool fit_beside_replies(const QueryQueue *queue, QueryTicket *waiter)
{
    size_t room = queue->capacity[waiter->wanted.pool];
    for (const GList *link = queue->tickets.head; link; link = link->next) {
        const QueryTicket *ticket = link->data;
        if (ticket != waiter && ticket->has_output)
            room -= held_in(ticket, waiter->wanted.pool);
    }
    if (waiter->needed > room)
        return false;
    waiter->wanted.bytes = MIN(waiter->wanted.bytes, room);
    return true;
}

static void grant_memory(QueryQueue *queue, PoolKind pool)
{
    g_autoptr(GPtrArray) ranked = rank_tickets(queue, pool);
    bool blocked = false;     /* a higher ticket is waiting, and gets the memory that is freed */
    bool reply_waits = false; /* a higher ticket with output is waiting for another reply to end */
    for (guint place = 0; place < ranked->len; place++) {
        QueryTicket *ticket = ranked->pdata[place];
        if (ticket->wanted.bytes == 0 || ticket->wanted.pool != pool || ticket->evicted)
            continue;
        size_t others = queue->used[pool] - held_in(ticket, pool);
        bool is_first = !blocked && fit_beside_replies(queue, ticket);
        if (is_first && others + ticket->wanted.bytes <= queue->capacity[pool]) {
            hold(queue, ticket, ticket->wanted);
            ticket->wanted.bytes = 0;
        } else if (is_first) {
            blocked = true;
            make_room(queue, pool, ranked, place);
        } else if (ticket->has_output && !blocked) {
            /* Two replies could wait for each other, so the second is given up. */
            ticket->evicted = reply_waits;
            reply_waits = true;
        } else if (!ticket->has_output && pool == POOL_MAIN && held_in(ticket, POOL_SMALL) > 0) {
            /* However many queries wait for the main pool, they must leave the small one free. */
            ticket->evicted = true;
        }
    }
}

/* Returns the waiter that is due first, or NULL if there is none or no turn is free. */
static QueryTicket *next_for_a_turn(const QueryQueue *queue)
{
    QueryTicket *next = NULL;
    unsigned held = 0;
    unsigned long_queries = 0;
    for (const GList *link = queue->tickets.head; link; link = link->next) {
        QueryTicket *ticket = link->data;
        held += ticket->turn == TURN_HELD;
        bool is_long = ticket->turn != TURN_NONE && ticket->run_time >= QUERY_LONG_MICROSECONDS;
        if (is_long && ++long_queries > LIMIT_LONG_QUERIES)
            continue;
        if (ticket->turn == TURN_WANTED && (!next || ticket->due < next->due))
            next = ticket;
    }
    return held < queue->turns ? next : NULL;
}

static void grant_all(QueryQueue *queue)
{
    /* A grant in the main pool may free memory in the small one, and never the reverse. */
    grant_memory(queue, POOL_MAIN);
    grant_memory(queue, POOL_SMALL);
    for (QueryTicket *next; (next = next_for_a_turn(queue));)
        next->turn = TURN_HELD;
}

void query_queue_add(QueryQueue *queue, QueryTicket *ticket)
{
    ticket->link.data = ticket;
    g_queue_push_tail_link(&queue->tickets, &ticket->link);
}

void query_queue_remove(QueryQueue *queue, QueryTicket *ticket)
{
    hold(queue, ticket, (Allotment){0});
    g_queue_unlink(&queue->tickets, &ticket->link);
    grant_all(queue);
}

bool query_queue_want_memory(QueryQueue *queue, QueryTicket *ticket, size_t bytes)
{
    if (bytes > queue->capacity[POOL_MAIN])
        return false;
    size_t small = queue->capacity[POOL_SMALL] / SMALL_QUERIES;
    PoolKind pool = bytes <= small ? ticket->held.pool : POOL_MAIN;
    size_t most = pool == POOL_SMALL ? small : queue->capacity[POOL_MAIN];
    ticket->needed = bytes;
    ticket->wanted = (Allotment){pool, MIN(bytes + bytes / HEADROOM_DIVISOR, most)};
    grant_all(queue);
    return true;
}

void query_queue_restart(QueryQueue *queue, QueryTicket *ticket)
{
    Allotment wanted = ticket->wanted.bytes > 0 ? ticket->wanted : ticket->held;
    /* Asking for twice as much each time bounds how often a query starts again. */
    if (wanted.pool == POOL_MAIN || is_past_first_slice(ticket))
        wanted = (Allotment){POOL_MAIN, MIN(2 * wanted.bytes, queue->capacity[POOL_MAIN])};
    hold(queue, ticket, (Allotment){0});
    ticket->wanted = wanted;
    ticket->turn = TURN_NONE;
    ticket->evicted = false;
    grant_all(queue);
}

void query_queue_want_turn(QueryQueue *queue, QueryTicket *ticket, gint64 now)
{
    ticket->turn = TURN_WANTED;
    ticket->due = now + MIN(ticket->run_time, QUERY_LONG_MICROSECONDS);
    grant_all(queue);
}

void query_queue_end_turn(QueryQueue *queue, QueryTicket *ticket)
{
    ticket->turn = TURN_NONE;
    grant_all(queue);
}

void query_queue_note_output(QueryQueue *queue, QueryTicket *ticket, size_t bytes)
{
    Allotment kept = ticket->held;
    if (bytes < kept.bytes / 2)
        kept.bytes = 2 * bytes;
    /* A client may read slowly, so replies leave the small pool before they can fill it. */
    if (queue->used[POOL_SMALL] > queue->capacity[POOL_SMALL] / 2 &&
        queue->used[POOL_MAIN] + kept.bytes <= queue->capacity[POOL_MAIN])
        kept.pool = POOL_MAIN;
    hold(queue, ticket, kept);
    ticket->has_output = true;
    ticket->evicted = false;
    ticket->run_time = 0;
    query_queue_end_turn(queue, ticket);
}
