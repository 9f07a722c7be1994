#include "api/commands/posting.h"

#include "api/options/webhooks.h"
#include "base/error.h"
#include "base/threads.h"
#include "monitor/monitor.h"
#include "sink/webhook/limits.h"
#include "sink/webhook/poster.h"

/* How often a pause looks at whether the call has been cancelled. */
#define POLL_INTERVAL (G_TIME_SPAN_SECOND / 10)

const RowColumn posting_columns[] = {
    {"webhook", CELL_TEXT, "Its name"},
    {"format", CELL_TEXT, "slack, discord, teams or json"},
    {"posts", CELL_INTEGER, "How many posts it has accepted"},
    {0},
};

/* The name is not quoted, because a user may have given a URL in its place. */
static bool refuse_name(const GPtrArray *known, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < known->len; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "",
                               ((const Destination *)known->pdata[i])->name);
    return FAIL(error, ERROR_USAGE, "there is no webhook of that name, only: %s", names->str);
}

bool posting_open(const Call *call, const char *const *names, Posting *posting, GError **error)
{
    DestinationOptions options = webhook_options_from(call->arguments);
    posting->known = destinations_read(&options, error);
    if (!posting->known)
        return false;
    if (posting->known->len == 0 && monitor_is_running(call->monitor)) {
        g_ptr_array_unref(posting->known);
        posting->known = g_ptr_array_ref(monitor_destinations(call->monitor));
    }
    if (posting->known->len == 0)
        return FAIL(error, ERROR_USAGE,
                    "there is no webhook: give --webhook, here or to a running monitor");
    for (const char *const *name = names; *name; name++)
        if (!destinations_find(posting->known, *name))
            return refuse_name(posting->known, error);
    posting->chosen = g_ptr_array_new();
    for (guint i = 0; i < posting->known->len; i++) {
        Destination *destination = posting->known->pdata[i];
        if (!*names || g_strv_contains(names, destination->name))
            g_ptr_array_add(posting->chosen, destination);
    }
    return true;
}

void posting_clear(Posting *posting)
{
    g_clear_pointer(&posting->chosen, g_ptr_array_unref);
    g_clear_pointer(&posting->known, g_ptr_array_unref);
}

/* One message on its way to one webhook, on a thread of its own. */
typedef struct {
    const Call *call;
    const Destination *destination;
    ChatMessage *message;
    int64_t patience; /* the microseconds for which it may still pause */
    pthread_t thread;
    bool has_thread;
    int posts;
    PostResult result;
} Delivery;

static bool is_cancelled(void *context)
{
    const Call *call = ((const Delivery *)context)->call;
    return call->cancelled && atomic_load(call->cancelled);
}

static bool pause_before_retry(Delivery *delivery)
{
    delivery->patience -= delivery->result.pause;
    if (delivery->result.outcome != POST_AGAIN || delivery->result.blames_url ||
        delivery->patience < 0)
        return false;
    int64_t until = g_get_monotonic_time() + delivery->result.pause;
    while (!is_cancelled(delivery) && g_get_monotonic_time() < until)
        g_usleep(POLL_INTERVAL);
    return !is_cancelled(delivery);
}

static void *deliver(void *argument)
{
    Delivery *delivery = argument;
    g_autoptr(Poster) poster = poster_new(delivery->destination, is_cancelled, delivery);
    for (size_t next = 0; next < delivery->message->lines->len;) {
        delivery->result = poster_post(poster, delivery->message, &next);
        if (delivery->result.outcome == POST_DELIVERED)
            delivery->posts++;
        else if (!pause_before_retry(delivery))
            break;
    }
    return NULL;
}

static bool report(const Call *call, const Delivery *deliveries, size_t count, GError **error)
{
    g_autoptr(GString) outcomes = g_string_new(NULL);
    bool has_failure = false;
    for (const Delivery *each = deliveries; each < deliveries + count; each++) {
        bool failed = each->result.outcome != POST_DELIVERED;
        has_failure |= failed;
        g_string_append_printf(outcomes, "%swebhook '%s' %s%s", outcomes->len ? "; " : "",
                               each->destination->name,
                               !failed       ? "got it"
                               : each->posts ? "got only a part: "
                                             : "failed: ",
                               each->result.problem);
    }
    if (has_failure)
        return FAIL(error, ERROR_FAILED, "%s", outcomes->str);
    rows_add_columns(call->rows, posting_columns);
    for (const Delivery *each = deliveries; each < deliveries + count; each++) {
        rows_string(call->rows, each->destination->name);
        rows_string(call->rows, each->destination->format->name);
        rows_integer(call->rows, each->posts);
        if (!rows_end_row(call->rows, error))
            return false;
    }
    return true;
}

bool posting_send(const Call *call, const Posting *posting, MessageComposer compose, void *context,
                  bool retries, GError **error)
{
    size_t count = posting->chosen->len;
    g_autofree Delivery *deliveries = g_new(Delivery, count);
    for (size_t i = 0; i < count; i++) {
        const Destination *destination = posting->chosen->pdata[i];
        Delivery *each = &deliveries[i];
        *each = (Delivery){.call = call,
                           .destination = destination,
                           .message = compose(destination->format, context),
                           .patience = retries ? LIMIT_COMMAND_PAUSES : 0};
        each->has_thread = thread_try_start(&each->thread, "post", deliver, each, NULL);
        if (!each->has_thread)
            deliver(each);
    }
    for (size_t i = 0; i < count; i++) {
        if (deliveries[i].has_thread)
            pthread_join(deliveries[i].thread, NULL);
        message_free(deliveries[i].message);
    }
    return report(call, deliveries, count, error);
}
