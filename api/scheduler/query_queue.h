/* Decides which queries get memory, and which compute. It only keeps the accounts: scheduler.h adds
 * the lock and does the waiting.
 *
 * No query knows its cost in advance, so each starts as a cheap one and is judged by what it uses.
 *
 * Memory. An eighth of the budget is a pool for small queries, and the rest is the main pool. In
 * each pool, requests are granted by rank, which is mostly the order of arrival. If the first in
 * line does not fit, queries of lower rank are evicted: they free their memory and start again
 * later, with their place kept. This is the wound-wait rule of databases, so there is no deadlock,
 * and the oldest query always ends. A query that has begun its reply cannot start again, so it
 * outranks all that have not.
 *
 * Time. After its first slice, a query computes only while it has one of the turns. A turn goes to
 * the waiter that is due first, and a query is due later the longer it has run. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef enum {
    POOL_SMALL,
    POOL_MAIN,
    POOL_COUNT,
} PoolKind;

typedef struct {
    PoolKind pool;
    size_t bytes;
} Allotment;

typedef enum {
    TURN_NONE, /* it is in its first slice, or is waiting for memory or for its client */
    TURN_WANTED,
    TURN_HELD,
} TurnState;

/* One query's place in the queue. The owner initialises it to zero. */
typedef struct {
    GList link;
    Allotment held;
    Allotment wanted;    /* `bytes` is 0 unless it is waiting for memory */
    size_t needed;       /* the part of `wanted` that it cannot do without */
    bool has_output;     /* it has begun its reply */
    atomic_bool evicted; /* it must free its memory; this may be read without the lock */
    TurnState turn;
    gint64 run_time; /* microseconds for which it has computed since its start or its last output */
    gint64 due;
} QueryTicket;

typedef struct {
    size_t capacity[POOL_COUNT];
    size_t used[POOL_COUNT];
    unsigned turns;
    GQueue tickets; /* in order of arrival */
} QueryQueue;

void query_queue_init(QueryQueue *queue, size_t budget, unsigned turns);
void query_queue_add(QueryQueue *queue, QueryTicket *ticket);
void query_queue_remove(QueryQueue *queue, QueryTicket *ticket);

/* Asks for the ticket to hold at least `bytes` in all. Returns false if no query may have so much.
 * The request is met once `wanted.bytes` is 0 again. */
bool query_queue_want_memory(QueryQueue *queue, QueryTicket *ticket, size_t bytes);

/* Takes back the memory of an evicted ticket, and asks for what it needs to start again. */
void query_queue_restart(QueryQueue *queue, QueryTicket *ticket);

/* Gives up the ticket's turn, if it has one, and asks for the next. */
void query_queue_want_turn(QueryQueue *queue, QueryTicket *ticket, gint64 now);
void query_queue_end_turn(QueryQueue *queue, QueryTicket *ticket);

/* Notes that the query is writing its reply, and now uses only `bytes`. */
void query_queue_note_output(QueryQueue *queue, QueryTicket *ticket, size_t bytes);

static inline bool query_ticket_is_waiting(const QueryTicket *ticket)
{
    return !ticket->evicted && (ticket->wanted.bytes > 0 || ticket->turn == TURN_WANTED);
}
