#include "sink/webhook.h"

#include "base/error.h"
#include "base/secret.h"
#include "base/threads.h"
#include "sink/alert_message.h"
#include "window/saved_array.h"

#include <curl/curl.h>

#define REQUEST_TIMEOUT_MS 10000L
#define RETRY_MIN (500 * G_TIME_SPAN_MILLISECOND)
#define RETRY_MAX G_TIME_SPAN_MINUTE
#define RETRY_AFTER_MAX_SECONDS 600

/* After this long an alert is no longer news, and it has held up the others enough. */
#define GIVE_UP_AFTER (6 * G_TIME_SPAN_HOUR)

/* A standby holds each alert for this long, in case the monitor that should post it has died and
 * its Redis lease has yet to expire. */
#define STANDBY_HOLD (10 * G_TIME_SPAN_SECOND)
#define HOLD_POLL (500 * G_TIME_SPAN_MILLISECOND)

/* The file holds an array of one number: the id of the last alert that needs no more posting. */
#define PROGRESS_FILE "webhook"

#define STOP_GRACE (3 * G_TIME_SPAN_SECOND)

enum {
    HTTP_SUCCESS = 200,
    HTTP_REDIRECTION = 300,
    HTTP_TIMEOUT = 408,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_SERVER_ERROR = 500,
};

struct Webhook {
    WatchEngine *engine;
    char *directory;
    bool is_shared;
    bool (*defers)(void *context);
    void *context;
    pthread_t thread;

    /* Used only by the webhook's thread. */
    CURL *curl;
    struct curl_slist *headers;
    char *host; /* the only part of the URL that may be logged */
    int64_t last_alert;

    /* Guards woken, stop_by and stats. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool woken;
    int64_t stop_by; /* the monotonic deadline for stopping; 0 until webhook_stop */
    WebhookStats stats;
};

typedef enum {
    POST_DELIVERED,
    POST_REFUSED,
    POST_AGAIN,
} PostOutcome;

static size_t discard_reply(G_GNUC_UNUSED char *data, size_t size, size_t count,
                            G_GNUC_UNUSED void *context)
{
    return size * count;
}

static bool is_out_of_time(Webhook *webhook)
{
    LOCK_GUARD(&webhook->lock);
    return webhook->stop_by && g_get_monotonic_time() >= webhook->stop_by;
}

static int check_progress(void *webhook, G_GNUC_UNUSED curl_off_t to_receive,
                          G_GNUC_UNUSED curl_off_t received, G_GNUC_UNUSED curl_off_t to_send,
                          G_GNUC_UNUSED curl_off_t sent)
{
    return is_out_of_time(webhook);
}

/* Posts the message once. If the receiver's Retry-After is longer than `*pause`, it replaces it. */
static PostOutcome post(Webhook *webhook, const char *message, int64_t *pause)
{
    curl_easy_setopt(webhook->curl, CURLOPT_POSTFIELDS, message);
    CURLcode result = curl_easy_perform(webhook->curl);
    long status = 0;
    curl_off_t seconds = 0;
    curl_easy_getinfo(webhook->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(webhook->curl, CURLINFO_RETRY_AFTER, &seconds);
    if (status >= HTTP_SUCCESS && status < HTTP_REDIRECTION)
        return POST_DELIVERED;
    if (result != CURLE_OK) {
        g_warning("the webhook at %s failed: %s", webhook->host, curl_easy_strerror(result));
        return POST_AGAIN;
    }
    g_warning("the webhook at %s answered with HTTP status %ld", webhook->host, status);
    *pause = MAX(*pause, MIN(seconds, RETRY_AFTER_MAX_SECONDS) * G_TIME_SPAN_SECOND);
    bool transient =
        status >= HTTP_SERVER_ERROR || status == HTTP_TIMEOUT || status == HTTP_TOO_MANY_REQUESTS;
    return transient ? POST_AGAIN : POST_REFUSED;
}

/* Waits before a retry, and returns false if there should be none. If the webhook is stopped during
 * the wait, the wait ends early and one last attempt is allowed. */
static bool pause_before_retry(Webhook *webhook, int64_t pause)
{
    int64_t until = g_get_monotonic_time() + pause;
    LOCK_GUARD(&webhook->lock);
    if (webhook->stop_by)
        return false;
    while (!webhook->stop_by && g_get_monotonic_time() < until)
        condition_wait_until(&webhook->changed, &webhook->lock, until);
    webhook->stats.retries++;
    return true;
}

/* Returns -1 if nothing has been saved. */
static int64_t read_progress(const Webhook *webhook)
{
    json_auto_t *saved = saved_array_read(webhook->directory, PROGRESS_FILE, NULL);
    return json_array_size(saved) ? json_integer_value(json_array_get(saved, 0)) : -1;
}

static void save_progress(Webhook *webhook, int64_t last_alert)
{
    webhook->last_alert = last_alert;
    json_auto_t *progress = json_pack("[I]", (json_int_t)last_alert);
    g_autoptr(GError) error = NULL;
    if (!saved_array_write(webhook->directory, PROGRESS_FILE, progress, &error))
        g_warning("a restart may post alerts to the webhook again: %s", error->message);
}

static int64_t age_of(const Alert *alert)
{
    return g_get_real_time() - alert->id * G_TIME_SPAN_MILLISECOND;
}

/* Returns false if the webhook was stopped first, which leaves the alert to the next start. */
static bool deliver(Webhook *webhook, const Alert *alert)
{
    g_autofree char *message = alert_message(alert);
    PostOutcome outcome = POST_AGAIN;
    for (int64_t pause = RETRY_MIN; age_of(alert) < GIVE_UP_AFTER;
         pause = MIN(2 * pause, RETRY_MAX)) {
        if (is_out_of_time(webhook))
            return false;
        outcome = post(webhook, message, &pause);
        if (outcome != POST_AGAIN)
            break;
        if (!pause_before_retry(webhook, pause))
            return false;
    }
    save_progress(webhook, alert->id);
    if (outcome != POST_DELIVERED)
        g_warning("the alert for watch '%s' was not delivered to the webhook", alert->watch);
    LOCK_GUARD(&webhook->lock);
    webhook->stats.delivered += outcome == POST_DELIVERED;
    webhook->stats.dropped += outcome != POST_DELIVERED;
    return true;
}

/* Returns false if some alerts are still pending. In a shared directory they are pending until
 * whichever monitor posts them has saved its progress. */
static bool deliver_new_alerts(Webhook *webhook)
{
    g_autoptr(GPtrArray) alerts = watch_engine_alerts(webhook->engine, webhook->last_alert);
    if (alerts->len && webhook->is_shared) {
        int64_t saved = read_progress(webhook);
        webhook->last_alert = MAX(webhook->last_alert, saved);
    }
    for (guint i = 0; i < alerts->len; i++) {
        const Alert *alert = alerts->pdata[i];
        if (alert->id <= webhook->last_alert)
            continue;
        bool defers = webhook->defers && webhook->defers(webhook->context);
        if (defers && !webhook->is_shared && age_of(alert) >= STANDBY_HOLD)
            save_progress(webhook, alert->id);
        else if (defers || !deliver(webhook, alert))
            return false;
    }
    return true;
}

static void *run(void *argument)
{
    Webhook *webhook = argument;
    for (bool stopping = false, pending = true; !stopping;) {
        int64_t until = pending ? g_get_monotonic_time() + HOLD_POLL : NO_DEADLINE;
        pthread_mutex_lock(&webhook->lock);
        while ((pending || !webhook->woken) && !webhook->stop_by && g_get_monotonic_time() < until)
            condition_wait_until(&webhook->changed, &webhook->lock, until);
        webhook->woken = false;
        stopping = webhook->stop_by != 0;
        pthread_mutex_unlock(&webhook->lock);
        pending = !deliver_new_alerts(webhook);
    }
    return NULL;
}

static void wake(void *context)
{
    Webhook *webhook = context;
    pthread_mutex_lock(&webhook->lock);
    webhook->woken = true;
    broadcast_and_unlock(&webhook->changed, &webhook->lock);
}

/* Returns the host of an http or https URL, or NULL for anything else. Free it with g_free. */
static char *host_of(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri))
        return NULL;
    const char *scheme = g_uri_get_scheme(uri);
    bool is_web = g_str_equal(scheme, "http") || g_str_equal(scheme, "https");
    return is_web ? g_strdup(g_uri_get_host(uri)) : NULL;
}

/* Redirections are not followed: they would turn the POST into a GET, or send it elsewhere. */
static void prepare_requests(Webhook *webhook, const char *url)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    CURL *curl = webhook->curl = curl_easy_init();
    webhook->headers = curl_slist_append(NULL, "Content-Type: application/json");
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, webhook->headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "tidings/" TIDINGS_VERSION);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, REQUEST_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard_reply);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, webhook);
}

Webhook *webhook_start(const WebhookConfig *config, WatchEngine *engine, GError **error)
{
    g_autofree char *url = config->url_file ? secret_read(config->url_file, "--webhook-file", error)
                                            : g_strdup(config->url);
    if (!url)
        return NULL;
    char *host = host_of(g_strstrip(url));
    if (!host) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "--webhook needs a URL that begins with https:// or http://");
        return NULL;
    }
    Webhook *webhook = g_new(Webhook, 1);
    *webhook = (Webhook){.engine = engine,
                         .defers = config->defers,
                         .context = config->context,
                         .directory = g_strdup(config->directory),
                         .is_shared = config->is_shared,
                         .host = host};
    webhook->last_alert = read_progress(webhook);
    if (webhook->last_alert < 0)
        save_progress(webhook, watch_engine_stats(engine).last_alert);
    pthread_mutex_init(&webhook->lock, NULL);
    pthread_cond_init(&webhook->changed, NULL);
    prepare_requests(webhook, url);
    watch_engine_subscribe(engine, wake, webhook);
    webhook->thread = thread_start("webhook", run, webhook);
    return webhook;
}

void webhook_stop(Webhook *webhook)
{
    if (!webhook)
        return;
    watch_engine_unsubscribe(webhook->engine, wake, webhook);
    pthread_mutex_lock(&webhook->lock);
    webhook->stop_by = g_get_monotonic_time() + STOP_GRACE;
    broadcast_and_unlock(&webhook->changed, &webhook->lock);
    pthread_join(webhook->thread, NULL);
    curl_easy_cleanup(webhook->curl);
    curl_slist_free_all(webhook->headers);
    curl_global_cleanup();
    pthread_cond_destroy(&webhook->changed);
    pthread_mutex_destroy(&webhook->lock);
    g_free(webhook->host);
    g_free(webhook->directory);
    g_free(webhook);
}

WebhookStats webhook_stats(Webhook *webhook)
{
    LOCK_GUARD(&webhook->lock);
    return webhook->stats;
}
