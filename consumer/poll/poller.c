#include "consumer/poll/poller.h"

#include "base/error.h"
#include "base/threads.h"
#include "consumer/poll/downloads.h"
#include "consumer/poll/limits.h"
#include "consumer/poll/schedule.h"
#include "consumer/poll/state.h"
#include "consumer/record/rules.h"

#include <stdatomic.h>
#include <xxhash.h>

/* Each wait is longer by up to this share, so that feeds that start together drift apart. */
#define JITTER 0.1

struct Poller {
    PollerConfig config; /* only its numbers and its callback are used after poller_new */
    char *state_path;
    GPtrArray *feeds;
    InputFormat *input_format;
    PollTarget target;
    Downloads *downloads; /* NULL unless it is running */
    pthread_t thread;
    atomic_bool stopping;

    /* Only the poller's thread uses these while it runs. */
    PollState state;
    int64_t last_save; /* on the monotonic clock, as is `save_at` */
    int64_t save_at;   /* NO_DEADLINE while nothing has changed */
    GError *failure;

    pthread_mutex_t lock; /* Guards statuses, untried and first_round_end. */
    FeedStatus *statuses;
    size_t untried;
    int64_t first_round_end; /* on the monotonic clock */
};

static int64_t real_time(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

static void save_within(Poller *poller, int64_t interval)
{
    poller->save_at = MIN(poller->save_at, poller->last_save + interval * G_TIME_SPAN_MILLISECOND);
}

/* Takes an error of the target, and returns a new copy of its message. */
static char *note_target_error(Poller *poller, GError *error)
{
    char *message = g_strdup(error->message);
    if (g_error_matches(error, TIDINGS_ERROR, ERROR_DISK_FULL))
        g_error_free(error);
    else
        poller->failure = error;
    return message;
}

/* The state must not be ahead of the target, or a crash would lose what lies between them. */
static void save(Poller *poller)
{
    poller->last_save = g_get_monotonic_time();
    poller->save_at = NO_DEADLINE;
    GError *error = NULL;
    g_autofree char *message = NULL;
    if (!poller->target.commit(poller->target.context, &error)) {
        message = note_target_error(poller, error);
    } else if (poller->state_path && !poll_state_save(&poller->state, poller->state_path, &error)) {
        message = g_strdup(error->message);
        g_error_free(error);
    }
    if (message && !poller->failure) {
        g_warning("Cannot save how far the feeds have been read: %s", message);
        save_within(poller, POLL_SAVE_EVERY);
    }
}

/* Delivers what is new in a body. Sets the reply's error if not all of it could be taken in, and
 * returns the number of records. */
static size_t read_body(Poller *poller, FeedReply *reply)
{
    FeedState *state = &poller->state.of_feed[reply->feed];
    uint64_t hash =
        XXH3_64bits_withSeed(reply->body.data, reply->body.length, poller->state.fingerprint);
    if (hash == state->body_hash)
        return 0;
    g_auto(News) news = {0};
    news_find(&news, reply, state->seen, poller->input_format, real_time());
    GError *error = NULL;
    if (news.records->len &&
        !poller->target.deliver(poller->target.context, poller->feeds->pdata[reply->feed],
                                news.records, &error)) {
        reply->error = note_target_error(poller, error);
        return 0;
    }
    g_array_unref(state->seen);
    state->seen = g_steal_pointer(&news.seen);
    state->body_hash = news.error ? 0 : hash;
    reply->error = g_steal_pointer(&news.error);
    if (news.records->len)
        save_within(poller, news.has_undated ? POLL_SAVE_UNDATED_EVERY : POLL_SAVE_EVERY);
    return news.records->len;
}

/* A 304 need not repeat the validators, so those of the last body are kept. */
static void remember_reply(Poller *poller, FeedReply *reply)
{
    FeedState *state = &poller->state.of_feed[reply->feed];
    state->not_before = reply->retry_after ? real_time() + reply->retry_after : 0;
    if (reply->retry_after)
        save_within(poller, POLL_SAVE_EVERY);
    if (reply->error)
        return;
    state->last_success = real_time();
    if (reply->not_modified)
        return;
    state->fetched_whole = state->last_success;
    validators_clear(&state->validators);
    state->validators = validators_copy(&reply->validators);
}

/* Returns the number of failures in a row. */
static unsigned update_status(Poller *poller, const FeedReply *reply, size_t records)
{
    LOCK_GUARD(&poller->lock);
    FeedStatus *status = &poller->statuses[reply->feed];
    if (reply->error && g_strcmp0(reply->error, status->error) != 0 && !poller->failure)
        g_warning("Feed %s: %s", status->name, reply->error);
    else if (!reply->error && status->error)
        g_message("Feed %s works again", status->name);
    poller->untried -= status->next_poll == 0;
    status->polls++;
    status->records += records;
    status->errors += reply->error != NULL;
    status->failures = reply->error ? status->failures + 1 : 0;
    status->last_failure = reply->error ? real_time() : status->last_failure;
    status->last_success = poller->state.of_feed[reply->feed].last_success;
    g_free(status->error);
    status->error = g_strdup(reply->error);
    return status->failures;
}

static void request(Poller *poller, size_t feed, int64_t wait)
{
    const FeedState *state = &poller->state.of_feed[feed];
    int64_t time = real_time() + wait;
    bool in_full = time >= state->fetched_whole + POLL_IN_FULL_EVERY;
    downloads_request(poller->downloads, feed, wait,
                      in_full ? &(Validators){0} : &state->validators);
    LOCK_GUARD(&poller->lock);
    poller->statuses[feed].next_poll = wait ? time : 0;
}

static void take_reply(Poller *poller, FeedReply *reply)
{
    size_t records = reply->error || reply->not_modified ? 0 : read_body(poller, reply);
    remember_reply(poller, reply);
    unsigned failures = update_status(poller, reply, records);
    int64_t wait = poll_schedule_backoff(poller->config.interval, failures);
    wait += (int64_t)((double)wait * g_random_double_range(0, JITTER));
    if (!poller->config.once)
        request(poller, reply->feed, MAX(wait, reply->retry_after));
}

/* Lists keep related feeds together. A run of hanging ones would keep the schedule from learning
 * how fast their host can be. */
static size_t *shuffled_feeds(size_t count)
{
    size_t *order = g_new0(size_t, count);
    for (size_t feed = 0; feed < count; feed++) {
        size_t place = (size_t)g_random_int_range(0, (gint32)feed + 1);
        order[feed] = order[place];
        order[place] = feed;
    }
    return order;
}

/* A feed whose server asked an earlier run to wait is no part of the first round. */
static void start_first_round(Poller *poller)
{
    size_t postponed = 0;
    g_autofree size_t *order = shuffled_feeds(poller->feeds->len);
    for (size_t i = 0; i < poller->feeds->len; i++) {
        size_t feed = order[i];
        int64_t now = real_time();
        int64_t not_before = poller->state.of_feed[feed].not_before;
        int64_t wait = CLAMP(not_before, now, now + POLL_RETRY_AFTER_LONGEST) - now;
        if (wait)
            g_message("Feed %s: its server asked to be left alone for %" G_GINT64_FORMAT " s more",
                      poller->statuses[feed].name, wait / SECOND_MS + 1);
        if (!wait || !poller->config.once)
            request(poller, feed, wait);
        postponed += wait > 0;
    }
    LOCK_GUARD(&poller->lock);
    poller->untried -= postponed;
    poller->first_round_end = g_get_monotonic_time() + POLL_FIRST_ROUND * G_TIME_SPAN_MILLISECOND;
}

/* Only this thread changes `untried`, so it may read it without the lock. */
static void *poll_until_stopped(void *data)
{
    Poller *poller = data;
    start_first_round(poller);
    while (!poller->stopping && !poller->failure && (poller->untried || !poller->config.once)) {
        g_autoptr(FeedReply) reply = downloads_take(poller->downloads, poller->save_at);
        bool in_first_round = poller->untried > 0;
        if (reply)
            take_reply(poller, reply);
        if (in_first_round && poller->untried == 0 && !poller->config.once)
            save_within(poller, 0);
        if (!poller->failure && g_get_monotonic_time() >= poller->save_at)
            save(poller);
    }
    if (!poller->failure)
        save(poller);
    if (!poller->stopping)
        poller->config.on_end(poller->config.context);
    return NULL;
}

Poller *poller_new(const PollerConfig *config, GError **error)
{
    g_autoptr(InputFormat) input_format = input_format_new(&config->input, error);
    GPtrArray *feeds = input_format ? feed_list_new(&config->feeds, error) : NULL;
    if (!feeds)
        return NULL;
    g_autoptr(Poller) poller = g_new(Poller, 1);
    *poller = (Poller){
        .config = *config,
        .state_path = g_strdup(config->state_path),
        .feeds = feeds,
        .input_format = input_format_ref(input_format),
        .save_at = NO_DEADLINE,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .statuses = g_new0(FeedStatus, feeds->len),
        .untried = feeds->len,
        .first_round_end = NO_DEADLINE,
    };
    poll_state_init(&poller->state, feeds, input_format_rules(input_format)->fingerprint);
    if (input_format_corpus(input_format) == CORPUS_NGRAMS) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "feeds hold stories, not --input ngrams");
        return NULL;
    }
    if (config->state_path && !poll_state_load(&poller->state, config->state_path, error))
        return NULL;
    for (guint i = 0; i < feeds->len; i++) {
        const Subscription *feed = feeds->pdata[i];
        poller->statuses[i] = (FeedStatus){.name = feed->name,
                                           .title = feed->title,
                                           .last_success = poller->state.of_feed[i].last_success};
    }
    return g_steal_pointer(&poller);
}

void poller_free(Poller *poller)
{
    poll_status_clear(&(PollStatus){poller->statuses, poller->feeds->len});
    poll_state_clear(&poller->state);
    g_clear_error(&poller->failure);
    input_format_unref(poller->input_format);
    g_ptr_array_unref(poller->feeds);
    g_free(poller->state_path);
    g_free(poller);
}

InputFormat *poller_input_format(const Poller *poller)
{
    return poller->input_format;
}

bool poller_check_state(const Poller *poller, GError **error)
{
    return !poller->state_path || poll_state_save(&poller->state, poller->state_path, error);
}

void poller_start(Poller *poller, PollTarget target)
{
    poller->target = target;
    poller->last_save = g_get_monotonic_time();
    poller->downloads = downloads_start(poller->feeds, poller->config.timeout);
    poller->thread = thread_start("feed poller", poll_until_stopped, poller);
}

bool poller_stop(Poller *poller, GError **error)
{
    poller->stopping = true;
    downloads_stop(poller->downloads);
    pthread_join(poller->thread, NULL);
    g_clear_pointer(&poller->downloads, downloads_free);
    if (!poller->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&poller->failure));
    return false;
}

bool poller_status(Poller *poller, PollStatus *status)
{
    LOCK_GUARD(&poller->lock);
    size_t count = poller->feeds->len;
    *status = (PollStatus){g_memdup2(poller->statuses, count * sizeof(FeedStatus)), count};
    for (size_t i = 0; i < count; i++)
        status->feeds[i].error = g_strdup(status->feeds[i].error);
    return poller->untried == 0 || g_get_monotonic_time() >= poller->first_round_end;
}
