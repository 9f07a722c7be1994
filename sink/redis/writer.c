#include "sink/redis/writer.h"

#include "base/error.h"
#include "sink/redis/row_text.h"

#include <stdlib.h>

#define DEFAULT_PREFIX "tidings"

/* KEYS are the lease, the status and the command's key. ARGV is the lease and the publisher that
 * were last seen, and then the command without its key. The lease may have expired since, because a
 * full Redis does not let it be renewed. */
#define FENCED_ERROR "FENCED"
#define FENCED_SCRIPT                                                                              \
    "local lease = redis.call('GET', KEYS[1]) "                                                    \
    "local publisher = redis.call('HGET', KEYS[2], 'publisher') or '' "                            \
    "if (lease and lease ~= ARGV[1]) or publisher ~= ARGV[2] then "                                \
    "return redis.error_reply('" FENCED_ERROR " it was emptied, or the lease was lost') end "      \
    "return redis.pcall(ARGV[3], KEYS[3], unpack(ARGV, 4))"

enum {
    /* Redis takes about five milliseconds for this many words. */
    LARGE_WORDS = 20000,
    HUGE_WORDS = 4 * LARGE_WORDS,
    OWNER_DIGITS = 12,
    /* The lease check has CHECK_REPLIES replies, which come last in an exchange. CHECK_LEASE and
     * CHECK_PUBLISHER are positions counted from the end. */
    CHECK_LEASE = 2,
    CHECK_PUBLISHER = 1,
    CHECK_REPLIES = 3,
};

void writer_init(RedisWriter *writer, const RedisConfig *config, const char *address)
{
    *writer = (RedisWriter){.address = g_strdup(address),
                            .prefix = g_strdup(config->prefix ? config->prefix : DEFAULT_PREFIX)};
    writer->target = g_strdup_printf("%s %s", address, writer->prefix);
    writer->owner_key = writer_key(writer, "owner", NULL);
    writer->watches_key = writer_key(writer, "watches", NULL);
    writer->lease_key = writer_key(writer, "lease", NULL);
    writer->status_key = writer_key(writer, "status", NULL);
    writer->updates_channel = writer_key(writer, "updates", NULL);
    g_autofree char *random_name = config->is_shared ? g_uuid_string_random() : NULL;
    const char *directory = random_name ? random_name : config->directory;
    g_autofree char *resolved = realpath(directory, NULL);
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, resolved ? resolved : directory, -1);
    writer->publisher = g_strdup_printf("%s/%.*s", g_get_host_name(), OWNER_DIGITS, digest);
    g_autofree char *process = g_uuid_string_random();
    writer->token = g_strconcat(writer->publisher, " ", process, NULL);
}

void writer_clear(RedisWriter *writer)
{
    writer_disconnect(writer);
    g_free(writer->address);
    g_free(writer->prefix);
    g_free(writer->target);
    g_free(writer->owner_key);
    g_free(writer->watches_key);
    g_free(writer->seen_lease);
    g_free(writer->seen_publisher);
    g_free(writer->lease_key);
    g_free(writer->status_key);
    g_free(writer->updates_channel);
    g_free(writer->publisher);
    g_free(writer->token);
}

char *writer_key(const RedisWriter *writer, const char *kind, const char *name)
{
    return g_strjoin(":", writer->prefix, kind, name, NULL);
}

void writer_disconnect(RedisWriter *writer)
{
    g_clear_pointer(&writer->link, link_close);
    writer->in_transaction = false;
    writer->unread_replies = 0;
}

static void queue_lease_check(RedisWriter *writer)
{
    LINK_QUEUE(writer->link, "WATCH", writer->lease_key, writer->status_key);
    LINK_QUEUE(writer->link, "GET", writer->lease_key);
    LINK_QUEUE(writer->link, "HGET", writer->status_key, "publisher");
}

static void note_lease_check(RedisWriter *writer, const GPtrArray *replies)
{
    g_free(writer->seen_lease);
    g_free(writer->seen_publisher);
    writer->seen_lease = g_strdup(reply_text(replies->pdata[replies->len - CHECK_LEASE]));
    writer->seen_publisher = g_strdup(reply_text(replies->pdata[replies->len - CHECK_PUBLISHER]));
}

/* Only one process writes a data directory. So if the lease names this directory and this process
 * has never held it, it was left by a predecessor that died, and can be taken. A process that has
 * held the lease never takes it back from a successor.
 *
 * A free lease goes to a monitor that has caught up, or that was the last to publish. If nobody has
 * published, it goes to any monitor that has not been a standby. */
static bool is_available(const RedisWriter *writer, bool caught_up)
{
    const char *lease = writer->seen_lease;
    const char *publisher = writer->seen_publisher;
    if (g_str_equal(lease, writer->token))
        return true;
    size_t length = strlen(writer->publisher);
    if (*lease)
        return !writer->has_held && strncmp(lease, writer->token, length + 1) == 0;
    return caught_up || g_str_equal(publisher, writer->publisher) ||
           (!*publisher && !writer->was_standby);
}

bool writer_may_take_lease(RedisWriter *writer, bool caught_up)
{
    bool available = is_available(writer, caught_up);
    writer->was_standby |= !available;
    return available;
}

/* Rewinding needs the options that XSETID gained in Redis 7. COMMAND INFO reports a negative arity
 * for a command that takes options. */
bool writer_probe_server(RedisWriter *writer, GError **error)
{
    LINK_QUEUE(writer->link, "COMMAND", "INFO", "xsetid");
    g_autoptr(GPtrArray) replies = link_exchange(writer->link, error);
    const redisReply *arity =
        replies ? reply_element(reply_element(replies->pdata[0], 0), 1) : NULL;
    writer->can_rewind = reply_integer(arity) < 0;
    return replies != NULL;
}

bool writer_read_lease(RedisWriter *writer, GError **error)
{
    /* Without UNWATCH, a change since an earlier lease check would still abort the next
     * transaction. */
    LINK_QUEUE(writer->link, "UNWATCH");
    queue_lease_check(writer);
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, error);
    if (replies)
        note_lease_check(writer, replies);
    return replies != NULL;
}

bool writer_take_lease(RedisWriter *writer, GError **error)
{
    writer->has_held = true;
    writer->was_standby = false;
    writer->status.caught_up = false;
    return writer_commit(writer, error);
}

Link *writer_transaction(RedisWriter *writer)
{
    if (!writer->in_transaction)
        LINK_QUEUE(writer->link, "MULTI");
    writer->in_transaction = true;
    return writer->link;
}

static void queue_lag(RedisWriter *writer)
{
    Link *link = writer_transaction(writer);
    if (writer->status.lag == LAG_UNKNOWN) {
        LINK_QUEUE(link, "HDEL", writer->status_key, "lag");
        return;
    }
    char value[ROW_NUMBER_SIZE];
    row_write_integer(value, writer->status.lag);
    LINK_QUEUE(link, "HSET", writer->status_key, "lag", value);
}

static void queue_status(RedisWriter *writer, int64_t now)
{
    const PublishedStatus *status = &writer->status;
    const struct {
        const char *field;
        int64_t value;
    } numbers[] = {
        {"caught_up", status->caught_up},
        {"stories", (int64_t)status->stories},
        {"watches", (int64_t)status->watches},
        {"failed_watches", (int64_t)status->failed},
        {"loading_watches", (int64_t)status->loading},
        {"stale_streams", (int64_t)status->stale_streams},
    };
    char time[CALENDAR_TEXT_SIZE];
    calendar_format(now, NULL, time);
    const char *const start[] = {"HSET", writer->status_key, "last_publish",
                                 time,   "publisher",        writer->publisher};
    Link *link = writer_transaction(writer);
    link_begin(link, G_N_ELEMENTS(start) + 2 * G_N_ELEMENTS(numbers));
    link_words(link, start, G_N_ELEMENTS(start));
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        char value[ROW_NUMBER_SIZE];
        row_write_integer(value, numbers[i].value);
        link_words(link, (const char *const[]){numbers[i].field, value}, 2);
    }
}

/* Reads the replies to the last commit, unless that has been done. */
static bool confirm_commit(RedisWriter *writer, GError **error)
{
    if (!writer->unread_replies)
        return true;
    int64_t started = g_get_monotonic_time();
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) replies =
        link_receive_checked(writer->link, writer->unread_replies, &cause);
    writer->unread_replies = 0;
    writer->commit_time += g_get_monotonic_time() - started;
    if (!replies) {
        writer->must_rebuild_streams |= strstr(cause->message, "XADD is equal or smaller") != NULL;
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    const redisReply *outcome = replies->pdata[replies->len - CHECK_REPLIES - 1];
    note_lease_check(writer, replies);
    writer->needs_resync = outcome->type != REDIS_REPLY_ARRAY ||
                           !g_str_equal(writer->seen_lease, writer->token) ||
                           !g_str_equal(writer->seen_publisher, writer->publisher);
    if (writer->needs_resync) {
        g_set_error(error, TIDINGS_ERROR, ERROR_UNAVAILABLE,
                    "it was emptied, or the lease was lost");
        return false;
    }
    writer->commits++;
    writer->last_commit = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    return true;
}

static bool send_commit(RedisWriter *writer, GError **error)
{
    if (!confirm_commit(writer, error))
        return false;
    g_autofree char *duration = g_strdup_printf("%d", LEASE_MS);
    queue_status(writer, g_get_real_time() / G_TIME_SPAN_MILLISECOND);
    queue_lag(writer);
    LINK_QUEUE(writer->link, "SET", writer->lease_key, writer->token, "PX", duration);
    LINK_QUEUE(writer->link, "EXEC");
    writer->in_transaction = false;
    queue_lease_check(writer);
    writer->unread_replies = link_send(writer->link);
    return true;
}

bool writer_commit(RedisWriter *writer, GError **error)
{
    return send_commit(writer, error) && confirm_commit(writer, error);
}

static bool commit_and_continue(RedisWriter *writer, GError **error)
{
    if (!send_commit(writer, error))
        return false;
    writer_transaction(writer);
    return true;
}

bool writer_commit_if_open(RedisWriter *writer, GError **error)
{
    return !writer->in_transaction || writer_commit(writer, error);
}

bool writer_commit_if_huge(RedisWriter *writer, GError **error)
{
    return link_queued_words(writer->link) < HUGE_WORDS || commit_and_continue(writer, error);
}

bool writer_commit_if_large(RedisWriter *writer, GError **error)
{
    return link_queued_words(writer->link) < LARGE_WORDS || commit_and_continue(writer, error);
}

void writer_queue_fenced(RedisWriter *writer, const char *command, const char *key,
                         const char *const *arguments, size_t count)
{
    static const char script[] = FENCED_SCRIPT;
    const char *const start[] = {"EVAL",
                                 script,
                                 "3",
                                 writer->lease_key,
                                 writer->status_key,
                                 key,
                                 writer->seen_lease,
                                 writer->seen_publisher,
                                 command};
    link_begin(writer->link, G_N_ELEMENTS(start) + count);
    link_words(writer->link, start, G_N_ELEMENTS(start));
    link_words(writer->link, arguments, count);
}

bool writer_send_fenced(RedisWriter *writer, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, &cause);
    if (replies)
        return true;
    writer->needs_resync = g_str_has_prefix(cause->message, FENCED_ERROR);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

void writer_release(RedisWriter *writer)
{
    LINK_QUEUE(writer_transaction(writer), "DEL", writer->lease_key);
    LINK_QUEUE(writer->link, "EXEC");
    writer->in_transaction = false;
    /* If this fails, the lease runs out by itself. */
    G_GNUC_UNUSED g_autoptr(GPtrArray) replies = link_exchange(writer->link, NULL);
}
