#include "sink/redis/link.h"

#include "base/buffer.h"
#include "base/error.h"
#include "sink/redis/row_text.h"
#include "sink/redis/tls.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <sys/time.h>

static const struct timeval CONNECT_TIMEOUT = {.tv_sec = 2};
static const struct timeval REPLY_TIMEOUT = {.tv_sec = 5};

enum {
    FRAMING_MAX = 2 * ROW_NUMBER_SIZE, /* more than RESP adds to a word */
    READ_SIZE = 16384,
    /* The queue is sent whenever it has this much, so that Redis parses while more is encoded. */
    SEND_SIZE = 32768,
};
#define LINE_END "\r\n"

struct Link {
    BIO *transport; /* the socket, behind a TLS filter if the URL asks for one */
    redisReader *reader;
    /* The queued commands, encoded as RESP here because hiredis would allocate several times for
     * each. */
    Buffer queue;
    /* These count what has been queued since the last link_send, whether sent yet or not. */
    size_t commands;
    size_t words;
    GError *send_failure; /* the next exchange reports it, and nothing is sent until then */
};

/* Says why the last read or write of the transport failed. */
static const char *transport_failure(const Link *link)
{
    int cause = errno;
    if (BIO_should_retry(link->transport))
        return "it does not answer";
    const char *reason = redis_tls_failure();
    if (reason)
        return reason;
    return cause ? g_strerror(cause) : "it closed the connection";
}

static void clear_transport_failure(void)
{
    errno = 0;
    ERR_clear_error();
}

static bool send_all(Link *link, Slice bytes, GError **error)
{
    for (size_t sent = 0; sent < bytes.length;) {
        size_t count = 0;
        clear_transport_failure();
        if (BIO_write_ex(link->transport, bytes.data + sent, bytes.length - sent, &count))
            sent += count;
        else if (errno != EINTR)
            return FAIL(error, ERROR_UNAVAILABLE, "%s", transport_failure(link));
    }
    return true;
}

static bool receive_reply(Link *link, void **reply, GError **error)
{
    while (redisReaderGetReply(link->reader, reply) == REDIS_OK) {
        if (*reply)
            return true;
        char bytes[READ_SIZE];
        size_t count = 0;
        clear_transport_failure();
        if (BIO_read_ex(link->transport, bytes, sizeof bytes, &count))
            redisReaderFeed(link->reader, bytes, count);
        else if (errno != EINTR)
            return FAIL(error, ERROR_UNAVAILABLE, "%s", transport_failure(link));
    }
    return FAIL(error, ERROR_UNAVAILABLE, "%s", link->reader->errstr);
}

static bool log_in(Link *link, const char *user, const char *password, GError **error)
{
    if (user)
        LINK_QUEUE(link, "AUTH", user, password);
    else
        LINK_QUEUE(link, "AUTH", password);
    g_autoptr(GPtrArray) replies = link_exchange(link, error);
    if (!replies)
        return false;
    const redisReply *reply = replies->pdata[0];
    if (reply->type != REDIS_REPLY_ERROR)
        return true;
    /* A server that does not know AUTH repeats the arguments in its error, so that message would
     * leak the password. */
    bool echoes = strstr(reply->str, "unknown command") != NULL;
    g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "authentication failed: %s",
                echoes ? "it has no AUTH command" : reply->str);
    return false;
}

/* Returns a connected socket on which reads and writes time out, or NULL. */
static BIO *connect_socket(const Endpoint *endpoint, GError **error)
{
    redisContext *context =
        endpoint->port ? redisConnectWithTimeout(endpoint->host, endpoint->port, CONNECT_TIMEOUT)
                       : redisConnectUnixWithTimeout(endpoint->host, CONNECT_TIMEOUT);
    if (!context)
        g_error("out of memory");
    if (context->err || redisSetTimeout(context, REPLY_TIMEOUT) != REDIS_OK) {
        g_set_error(error, TIDINGS_ERROR, ERROR_UNAVAILABLE, "cannot connect: %s", context->errstr);
        redisFree(context);
        return NULL;
    }
    fcntl(context->fd, F_SETFD, FD_CLOEXEC);
    return BIO_new_socket(redisFreeKeepFd(context), BIO_CLOSE);
}

Link *link_open(const RedisUrl *url, const Endpoint *endpoint, const char *user,
                const char *password, GError **error)
{
    BIO *socket = connect_socket(endpoint, error);
    if (!socket)
        return NULL;
    g_autoptr(Link) link = g_new(Link, 1);
    *link = (Link){.transport = socket, .reader = redisReaderCreate()};
    if (url->tls && !redis_tls_start(&link->transport, url, endpoint->host, error))
        return NULL;
    return !password || log_in(link, user, password, error) ? g_steal_pointer(&link) : NULL;
}

void link_close(Link *link)
{
    if (!link)
        return;
    BIO_free_all(link->transport);
    redisReaderFree(link->reader);
    buffer_clear(&link->queue);
    g_clear_error(&link->send_failure);
    g_free(link);
}

static void send_queue(Link *link)
{
    if (!link->send_failure)
        send_all(link, (Slice){link->queue.data, link->queue.length}, &link->send_failure);
    link->queue.length = 0;
}

/* The functions that write RESP return where they end. */
static char *write_line_end(char *at)
{
    return mempcpy(at, LINE_END, strlen(LINE_END));
}

static char *write_length(char *at, char kind, size_t length)
{
    *at = kind;
    return write_line_end(row_write_integer(at + 1, (int64_t)length));
}

void link_begin(Link *link, size_t count)
{
    Buffer *queue = &link->queue;
    if (queue->length >= SEND_SIZE)
        send_queue(link);
    char *start = buffer_reserve(queue, FRAMING_MAX);
    queue->length += (size_t)(write_length(start, '*', count) - start);
    link->commands++;
    link->words += count;
}

void link_words(Link *link, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Slice word = slice_of(words[i]);
        char *start = buffer_reserve(&link->queue, FRAMING_MAX + word.length);
        char *end = mempcpy(write_length(start, '$', word.length), word.data, word.length);
        link->queue.length += (size_t)(write_line_end(end) - start);
    }
}

void link_queue(Link *link, const char *const *words, size_t count)
{
    link_begin(link, count);
    link_words(link, words, count);
}

size_t link_queued_words(const Link *link)
{
    return link->words;
}

size_t link_send(Link *link)
{
    size_t commands = link->commands;
    send_queue(link);
    link->commands = link->words = 0;
    return commands;
}

static GPtrArray *receive_replies(Link *link, size_t commands, GError **error)
{
    if (link->send_failure) {
        g_propagate_error(error, g_steal_pointer(&link->send_failure));
        return NULL;
    }
    g_autoptr(GPtrArray) replies = g_ptr_array_new_full((guint)commands, freeReplyObject);
    for (size_t i = 0; i < commands; i++) {
        void *reply = NULL;
        g_autoptr(GError) cause = NULL;
        if (!receive_reply(link, &reply, &cause)) {
            /* A server that closes the connection, as in protected mode, may have given the reason
             * in its last reply. That error is reported if there is one. */
            if (i == 0 || reply_check(replies->pdata[i - 1], error))
                g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        g_ptr_array_add(replies, reply);
    }
    return g_steal_pointer(&replies);
}

GPtrArray *link_receive_checked(Link *link, size_t commands, GError **error)
{
    g_autoptr(GPtrArray) replies = receive_replies(link, commands, error);
    for (guint i = 0; replies && i < replies->len; i++)
        if (!reply_check(replies->pdata[i], error))
            return NULL;
    return g_steal_pointer(&replies);
}

GPtrArray *link_exchange(Link *link, GError **error)
{
    return receive_replies(link, link_send(link), error);
}

GPtrArray *link_exchange_checked(Link *link, GError **error)
{
    return link_receive_checked(link, link_send(link), error);
}

bool reply_check(const redisReply *reply, GError **error)
{
    const redisReply *failed = reply;
    for (size_t i = 0; i < reply_count(reply) && failed->type != REDIS_REPLY_ERROR; i++)
        failed = reply->element[i];
    if (failed->type == REDIS_REPLY_ERROR)
        g_set_error_literal(error, TIDINGS_ERROR, ERROR_FAILED, failed->str);
    return failed->type != REDIS_REPLY_ERROR;
}

size_t reply_count(const redisReply *reply)
{
    return reply && reply->type == REDIS_REPLY_ARRAY ? reply->elements : 0;
}

const redisReply *reply_element(const redisReply *reply, size_t index)
{
    return index < reply_count(reply) ? reply->element[index] : NULL;
}

const char *reply_text(const redisReply *reply)
{
    return reply && reply->type == REDIS_REPLY_STRING ? reply->str : "";
}

int64_t reply_integer(const redisReply *reply)
{
    return reply && reply->type == REDIS_REPLY_INTEGER ? reply->integer : 0;
}

const char *reply_field(const redisReply *pairs, const char *name)
{
    for (size_t i = 0; i + 1 < reply_count(pairs); i += 2)
        if (g_str_equal(reply_text(pairs->element[i]), name))
            return reply_text(pairs->element[i + 1]);
    return "";
}

GHashTable *reply_to_table(const redisReply *pairs)
{
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i + 1 < reply_count(pairs); i += 2)
        g_hash_table_insert(table, (char *)reply_text(pairs->element[i]),
                            (char *)reply_text(pairs->element[i + 1]));
    return table;
}
