#include "consumer/poll/downloads.h"

#include "base/threads.h"
#include "consumer/poll/limits.h"
#include "consumer/poll/schedule.h"

struct Downloads {
    size_t count;
    FeedFetcher *fetcher;
    pthread_t thread;

    pthread_mutex_t lock; /* Guards schedule, validators, replies, unread_bytes and stopped. */
    pthread_cond_t changed;
    PollSchedule *schedule;
    Validators *validators; /* for each feed's next request */
    GQueue replies;
    size_t unread_bytes;
    bool stopped;
};

/* Starts and cancels what is due, and returns how long to wait. The caller holds the lock. */
static int64_t follow_schedule(Downloads *downloads)
{
    while (downloads->unread_bytes < LIMIT_UNREAD_BYTES) {
        int64_t time = monotonic_ms();
        ScheduleStep step = poll_schedule_next(downloads->schedule, time);
        if (step.action == SCHEDULE_WAIT)
            return MIN(step.until - time, MINUTE_MS);
        if (step.action == SCHEDULE_START)
            feed_fetcher_start(downloads->fetcher, step.feed, &downloads->validators[step.feed]);
        else
            feed_fetcher_cancel(downloads->fetcher, step.feed);
    }
    return MINUTE_MS;
}

static void *download(void *data)
{
    Downloads *downloads = data;
    pthread_mutex_lock(&downloads->lock);
    while (!downloads->stopped) {
        int64_t timeout = follow_schedule(downloads);
        pthread_mutex_unlock(&downloads->lock);
        GQueue ended = G_QUEUE_INIT;
        feed_fetcher_run(downloads->fetcher, timeout, &ended);
        pthread_mutex_lock(&downloads->lock);
        for (FeedReply *reply; (reply = g_queue_pop_head(&ended));) {
            poll_schedule_finish(downloads->schedule, reply->feed, !reply->error, monotonic_ms());
            downloads->unread_bytes += reply->body.length;
            g_queue_push_tail(&downloads->replies, reply);
            pthread_cond_signal(&downloads->changed);
        }
    }
    pthread_mutex_unlock(&downloads->lock);
    return NULL;
}

static PollSchedule *schedule_for(const GPtrArray *feeds)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < feeds->len; i++) {
        const HttpUrl *url = &((const Subscription *)feeds->pdata[i])->url;
        g_ptr_array_add(hosts, g_strdup_printf("%s %u", url->host, url->port));
    }
    return poll_schedule_new((const char *const *)hosts->pdata, hosts->len);
}

Downloads *downloads_start(const GPtrArray *feeds, int64_t timeout)
{
    Downloads *downloads = g_new(Downloads, 1);
    *downloads = (Downloads){
        .count = feeds->len,
        .fetcher = feed_fetcher_new(feeds, timeout),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .schedule = schedule_for(feeds),
        .validators = g_new0(Validators, feeds->len),
    };
    downloads->thread = thread_start("feed downloads", download, downloads);
    return downloads;
}

void downloads_request(Downloads *downloads, size_t feed, int64_t wait,
                       const Validators *validators)
{
    LOCK_GUARD(&downloads->lock);
    validators_clear(&downloads->validators[feed]);
    downloads->validators[feed] = validators_copy(validators);
    poll_schedule_set_due(downloads->schedule, feed, monotonic_ms() + wait);
    feed_fetcher_wake(downloads->fetcher);
}

FeedReply *downloads_take(Downloads *downloads, int64_t deadline)
{
    LOCK_GUARD(&downloads->lock);
    while (!downloads->stopped && g_queue_is_empty(&downloads->replies))
        if (!condition_wait_until(&downloads->changed, &downloads->lock, deadline))
            return NULL;
    if (downloads->stopped)
        return NULL;
    FeedReply *reply = g_queue_pop_head(&downloads->replies);
    if (downloads->unread_bytes >= LIMIT_UNREAD_BYTES)
        feed_fetcher_wake(downloads->fetcher);
    downloads->unread_bytes -= reply->body.length;
    return reply;
}

void downloads_stop(Downloads *downloads)
{
    pthread_mutex_lock(&downloads->lock);
    downloads->stopped = true;
    feed_fetcher_wake(downloads->fetcher);
    broadcast_and_unlock(&downloads->changed, &downloads->lock);
}

void downloads_free(Downloads *downloads)
{
    downloads_stop(downloads);
    pthread_join(downloads->thread, NULL);
    feed_fetcher_free(downloads->fetcher);
    poll_schedule_free(downloads->schedule);
    for (size_t feed = 0; feed < downloads->count; feed++)
        validators_clear(&downloads->validators[feed]);
    g_free(downloads->validators);
    g_queue_clear_full(&downloads->replies, (GDestroyNotify)feed_reply_free);
    g_free(downloads);
}
