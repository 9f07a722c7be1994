#include "sink/redis/link.h"

#include "base/buffer.h"
#include "base/error.h"
#include "sink/redis/tls.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/time.h>

static const struct timeval CONNECT_TIMEOUT = {.tv_sec = 2};
static const struct timeval REPLY_TIMEOUT = {.tv_sec = 5};

enum {
    DECIMAL = 10,
    DIGITS_MAX = 20
};
#define LINE_END "\r\n"

struct Link {
    redisContext *context;
    /* The queued commands, encoded as RESP here because hiredis would allocate several times for
     * each. */
    Buffer queue;
    size_t commands;
    size_t words;
};

static void set_failure(const redisContext *context, GError **error)
{
    bool timed_out = context->err == REDIS_ERR_IO && errno == EAGAIN;
    g_set_error_literal(error, TIDINGS_ERROR, ERROR_UNAVAILABLE,
                        timed_out ? "it does not answer" : context->errstr);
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

Link *link_open(const RedisUrl *url, const Endpoint *endpoint, const char *user,
                const char *password, GError **error)
{
    redisContext *context =
        endpoint->port ? redisConnectWithTimeout(endpoint->host, endpoint->port, CONNECT_TIMEOUT)
                       : redisConnectUnixWithTimeout(endpoint->host, CONNECT_TIMEOUT);
    if (!context)
        g_error("out of memory");
    g_autoptr(Link) link = g_new0(Link, 1);
    link->context = context;
    if (context->err || redisSetTimeout(context, REPLY_TIMEOUT) != REDIS_OK) {
        g_set_error(error, TIDINGS_ERROR, ERROR_UNAVAILABLE, "cannot connect: %s", context->errstr);
        return NULL;
    }
    fcntl(context->fd, F_SETFD, FD_CLOEXEC);
    if (url->tls && !redis_tls_start(context, url, endpoint->host, error))
        return NULL;
    return !password || log_in(link, user, password, error) ? g_steal_pointer(&link) : NULL;
}

void link_close(Link *link)
{
    if (!link)
        return;
    redisFree(link->context);
    buffer_clear(&link->queue);
    g_free(link);
}

static void append_length(Buffer *queue, char kind, size_t length)
{
    char digits[DIGITS_MAX];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + length % DECIMAL);
        length /= DECIMAL;
    } while (length);
    buffer_append(queue, &kind, 1);
    buffer_append(queue, digits + first, sizeof digits - first);
    buffer_append(queue, LINE_END, strlen(LINE_END));
}

void link_begin(Link *link, size_t count)
{
    append_length(&link->queue, '*', count);
    link->commands++;
    link->words += count;
}

void link_word(Link *link, Slice word)
{
    append_length(&link->queue, '$', word.length);
    buffer_append(&link->queue, word.data, word.length);
    buffer_append(&link->queue, LINE_END, strlen(LINE_END));
}

void link_queue(Link *link, const char *const *words, size_t count)
{
    link_begin(link, count);
    for (size_t i = 0; i < count; i++)
        link_word(link, slice_of(words[i]));
}

size_t link_queued_words(const Link *link)
{
    return link->words;
}

GPtrArray *link_exchange(Link *link, GError **error)
{
    size_t commands = link->commands;
    if (commands)
        redisAppendFormattedCommand(link->context, link->queue.data, link->queue.length);
    link->queue.length = link->commands = link->words = 0;
    g_autoptr(GPtrArray) replies = g_ptr_array_new_full((guint)commands, freeReplyObject);
    for (size_t i = 0; i < commands; i++) {
        void *reply = NULL;
        if (redisGetReply(link->context, &reply) != REDIS_OK) {
            /* A server that closes the connection, as in protected mode, may have given the reason
             * in its last reply. That error is reported if there is one. */
            if (i == 0 || reply_check(replies->pdata[i - 1], error))
                set_failure(link->context, error);
            return NULL;
        }
        g_ptr_array_add(replies, reply);
    }
    return g_steal_pointer(&replies);
}

GPtrArray *link_exchange_checked(Link *link, GError **error)
{
    g_autoptr(GPtrArray) replies = link_exchange(link, error);
    for (guint i = 0; replies && i < replies->len; i++)
        if (!reply_check(replies->pdata[i], error))
            return NULL;
    return g_steal_pointer(&replies);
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
