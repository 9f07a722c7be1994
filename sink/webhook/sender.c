#include "sink/webhook/sender.h"

#include "base/threads.h"
#include "sink/message/alert_message.h"
#include "sink/webhook/limits.h"

#include <stdatomic.h>

/* How often a monitor that defers to another asks whether it still should. */
#define DEFER_POLL (500 * G_TIME_SPAN_MILLISECOND)

struct Sender {
    const Destination *destination;
    bool (*defers)(void *context);
    void *context;
    pthread_t thread;
    Poster *poster; /* Only the sender's thread uses it. */

    /* The monotonic deadline for stopping, or 0. It is set under `lock`. */
    _Atomic int64_t stop_by;

    pthread_mutex_t lock; /* Guards the outbox, and is held while its files are written. */
    pthread_cond_t changed;
    Outbox *outbox;

    pthread_mutex_t stats_lock; /* Guards stats. It may be taken while `lock` is held. */
    SenderStats stats;
};

static int64_t now_in_milliseconds(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

static bool is_out_of_time(void *context)
{
    int64_t stop_by = atomic_load(&((Sender *)context)->stop_by);
    return stop_by && g_get_monotonic_time() >= stop_by;
}

/* The caller holds `lock`. */
static void measure_outbox(Sender *sender, size_t dropped)
{
    const json_t *waiting = outbox_waiting(sender->outbox);
    LOCK_GUARD(&sender->stats_lock);
    sender->stats.waiting = json_array_size(waiting);
    sender->stats.oldest = member_count(json_array_get(waiting, 0), "id");
    sender->stats.dropped += dropped;
}

/* The caller holds `lock`. */
static void refresh_if_shared(Sender *sender)
{
    if (!sender->defers)
        return;
    outbox_refresh(sender->outbox);
    measure_outbox(sender, 0);
}

/* The caller holds `lock`. */
static void drop_expired(Sender *sender)
{
    size_t expired = outbox_expire(sender->outbox, now_in_milliseconds() - LIMIT_OUTBOX_AGE);
    if (expired == 0)
        return;
    g_warning("webhook '%s': alerts that were not delivered within %d hours are dropped: %zu",
              sender->destination->name, (int)(LIMIT_OUTBOX_AGE / HOUR_MS), expired);
    measure_outbox(sender, expired);
}

/* Returns a copy of the alert to post next, or NULL, and sets how many of its lines are posted. */
static json_t *copy_next(Sender *sender, size_t *posted_lines)
{
    LOCK_GUARD(&sender->lock);
    refresh_if_shared(sender);
    drop_expired(sender);
    const json_t *next = outbox_next(sender->outbox);
    *posted_lines = outbox_posted_lines(sender->outbox, member_count(next, "id"));
    return json_deep_copy(next);
}

static void record_result(Sender *sender, const json_t *alert, const PostResult *result,
                          bool is_complete)
{
    const char *name = sender->destination->name;
    if (result->outcome == POST_AGAIN)
        g_warning("webhook '%s' failed, and will be tried again: %s", name, result->problem);
    else if (result->outcome == POST_REFUSED)
        g_warning("alert %lld for watch '%s' was not delivered to webhook '%s': %s",
                  member_count(alert, "id"), member_text(alert, "watch"), name, result->problem);
    LOCK_GUARD(&sender->stats_lock);
    sender->stats.delivered += result->outcome == POST_DELIVERED && is_complete;
    sender->stats.retries += result->outcome == POST_AGAIN;
    sender->stats.dropped += result->outcome == POST_REFUSED;
    g_strlcpy(sender->stats.problem, result->problem, sizeof sender->stats.problem);
}

/* A receiver may object to a story's text or URL, or to the size, and still take the rest. */
static PostResult post_without_stories(Sender *sender, json_t *alert, const PostResult *refusal)
{
    g_warning("webhook '%s' refused alert %lld, which is tried without its stories: %s",
              sender->destination->name, member_count(alert, "id"), refusal->problem);
    g_autoptr(ChatMessage) message = alert_message_without_stories(alert, now_in_milliseconds());
    return poster_post(sender->poster, message, &(size_t){0});
}

/* Makes one attempt at the next post, if there is any. */
static PostResult post_next(Sender *sender)
{
    size_t lines = 0;
    json_auto_t *alert = copy_next(sender, &lines);
    if (!alert)
        return (PostResult){.outcome = POST_DELIVERED};
    g_autoptr(ChatMessage) message = alert_message(alert, now_in_milliseconds());
    PostResult result = poster_post(sender->poster, message, &lines);
    bool is_complete = lines >= message->lines->len;
    if (result.outcome == POST_REFUSED) {
        result = post_without_stories(sender, alert, &result);
        is_complete = true;
    }

    LOCK_GUARD(&sender->lock);
    if (result.outcome == POST_DELIVERED && !is_complete)
        outbox_set_posted_lines(sender->outbox, member_count(alert, "id"), lines);
    else if (result.outcome != POST_AGAIN)
        outbox_finish(sender->outbox, alert);
    measure_outbox(sender, 0);
    record_result(sender, alert, &result, is_complete);
    return result;
}

/* Returns false if the sender is stopping and has nothing to post. */
static bool wait_for_alerts(Sender *sender)
{
    LOCK_GUARD(&sender->lock);
    while (json_array_size(outbox_waiting(sender->outbox)) == 0) {
        if (atomic_load(&sender->stop_by))
            return false;
        pthread_cond_wait(&sender->changed, &sender->lock);
    }
    return true;
}

/* Returns false if the sender was told to stop before the pause was over. */
static bool pause_for(Sender *sender, int64_t pause)
{
    int64_t until = g_get_monotonic_time() + pause;
    LOCK_GUARD(&sender->lock);
    while (!atomic_load(&sender->stop_by) && g_get_monotonic_time() < until)
        condition_wait_until(&sender->changed, &sender->lock, until);
    return !atomic_load(&sender->stop_by);
}

static void forget_problem(Sender *sender)
{
    LOCK_GUARD(&sender->stats_lock);
    sender->stats.problem[0] = '\0';
}

/* A stop cuts a pause short for one last attempt, unless the receiver has asked for the pause. */
static void *run(void *argument)
{
    Sender *sender = argument;
    bool goes_on = true;
    while (goes_on && wait_for_alerts(sender) && !is_out_of_time(sender)) {
        if (sender->defers && sender->defers(sender->context)) {
            forget_problem(sender);
            goes_on = pause_for(sender, DEFER_POLL);
            continue;
        }
        bool is_last_attempt = atomic_load(&sender->stop_by) != 0;
        PostResult result = post_next(sender);
        if (result.outcome == POST_AGAIN)
            goes_on = pause_for(sender, result.pause) || !(is_last_attempt || result.is_throttled);
    }
    return NULL;
}

Sender *sender_start(const Destination *destination, Outbox *outbox, bool (*defers)(void *context),
                     void *context)
{
    Sender *sender = g_new(Sender, 1);
    *sender = (Sender){.destination = destination,
                       .defers = defers,
                       .context = context,
                       .poster = poster_new(destination, is_out_of_time, sender),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER,
                       .outbox = outbox,
                       .stats_lock = PTHREAD_MUTEX_INITIALIZER,
                       .stats = {.name = destination->name, .format = destination->format->name}};
    measure_outbox(sender, 0);
    sender->thread = thread_start("webhook", run, sender);
    return sender;
}

void sender_begin_stop(Sender *sender, int64_t deadline)
{
    pthread_mutex_lock(&sender->lock);
    atomic_store(&sender->stop_by, deadline);
    broadcast_and_unlock(&sender->changed, &sender->lock);
}

void sender_free(Sender *sender)
{
    pthread_join(sender->thread, NULL);
    if (sender->stats.waiting)
        g_message("Alerts that still wait for webhook '%s', in the data directory: %zu",
                  sender->destination->name, sender->stats.waiting);
    poster_free(sender->poster);
    outbox_free(sender->outbox);
    g_free(sender);
}

int64_t sender_read_up_to(Sender *sender)
{
    LOCK_GUARD(&sender->lock);
    refresh_if_shared(sender);
    if (sender->defers)
        pthread_cond_broadcast(&sender->changed);
    return outbox_read_up_to(sender->outbox);
}

void sender_add(Sender *sender, json_t *alerts, int64_t read_up_to)
{
    pthread_mutex_lock(&sender->lock);
    size_t dropped = outbox_add(sender->outbox, alerts, read_up_to);
    json_decref(alerts);
    if (dropped)
        g_warning("webhook '%s': more than %d alerts wait, so the oldest are dropped: %zu",
                  sender->destination->name, LIMIT_OUTBOX_ALERTS, dropped);
    measure_outbox(sender, dropped);
    broadcast_and_unlock(&sender->changed, &sender->lock);
}

SenderStats sender_stats(Sender *sender)
{
    LOCK_GUARD(&sender->stats_lock);
    return sender->stats;
}
