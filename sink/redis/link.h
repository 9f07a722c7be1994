/* A blocking, pipelined connection to Redis, used by one thread. Commands are queued, and
 * link_exchange sends them and reads all their replies. The start of a long queue is sent earlier,
 * so only a transaction can be given up once it is queued. After a failure, close the link.
 *
 * hiredis opens the socket and parses the replies. The bytes pass through an OpenSSL BIO, so plain
 * and TLS connections share one code path. */
#pragma once

#include "base/slice.h"
#include "sink/redis/url.h"

#include <hiredis/hiredis.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReply, freeReplyObject)

typedef struct Link Link;

/* Connects, with TLS if the URL says so, and logs in unless `password` is NULL. */
Link *link_open(const RedisUrl *url, const Endpoint *endpoint, const char *user,
                const char *password, GError **error);
void link_close(Link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_close)

/* Begins a command of `count` words (its name and arguments), which link_words then adds. */
void link_begin(Link *link, size_t count);
void link_words(Link *link, const char *const *words, size_t count);

/* Queues a command whose words are strings. */
void link_queue(Link *link, const char *const *words, size_t count);
#define LINK_QUEUE(link, ...)                                                                      \
    link_queue(link, (const char *const[]){__VA_ARGS__},                                           \
               G_N_ELEMENTS(((const char *const[]){__VA_ARGS__})))

/* The number of words in the queue, which is a measure of how long Redis will take to run it. */
size_t link_queued_words(const Link *link);

/* Sends the queue. Returns a new array that owns a redisReply for each command, errors included.
 * If it fails, any of the commands may or may not have run. */
GPtrArray *link_exchange(Link *link, GError **error);

/* Like link_exchange, but also fails if a reply, or an element of one, is an error. */
GPtrArray *link_exchange_checked(Link *link, GError **error);

/* These are the two halves of link_exchange_checked. link_send returns the number of commands whose
 * replies must be received before the next exchange. More commands may be queued in between. */
size_t link_send(Link *link);
GPtrArray *link_receive_checked(Link *link, size_t commands, GError **error);

/* Fails with Redis's error message if the reply, or one of its elements, is an error. */
bool reply_check(const redisReply *reply, GError **error);

/* These accessors return 0, NULL or "" if `reply` is NULL or of another type. */
size_t reply_count(const redisReply *reply);
const redisReply *reply_element(const redisReply *reply, size_t index);
const char *reply_text(const redisReply *reply);
int64_t reply_integer(const redisReply *reply);

/* Returns the text that follows `name` in an array of alternating names and values, or "". */
const char *reply_field(const redisReply *pairs, const char *name);

/* Returns such an array as a new table, which borrows its strings. */
GHashTable *reply_to_table(const redisReply *pairs);
