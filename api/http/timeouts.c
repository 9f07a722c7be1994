#include "api/http/timeouts.h"

#include "base/error.h"
#include "base/threads.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>

#define CHECK_INTERVAL (G_TIME_SPAN_SECOND / 2)

struct ConnectionTimer {
    GList link;
    int connection;
    _Atomic gint64 deadline;
    atomic_bool unfinished;
};

struct Timeouts {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    bool stopping;
    GQueue timers;
};

static void *enforce_deadlines(void *context)
{
    Timeouts *timeouts = context;
    pthread_mutex_lock(&timeouts->lock);
    while (!timeouts->stopping) {
        gint64 now = g_get_monotonic_time();
        for (const GList *link = timeouts->timers.head; link; link = link->next) {
            ConnectionTimer *timer = link->data;
            if (atomic_load(&timer->deadline) >= now)
                continue;
            connection_timer_reset_unfinished(timer);
            shutdown(timer->connection, SHUT_RDWR);
        }
        condition_wait_until(&timeouts->stopped, &timeouts->lock, now + CHECK_INTERVAL);
    }
    pthread_mutex_unlock(&timeouts->lock);
    return NULL;
}

Timeouts *timeouts_start(GError **error)
{
    Timeouts *timeouts = g_new(Timeouts, 1);
    *timeouts = (Timeouts){.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};
    if (thread_try_start(&timeouts->thread, "http-timeouts", enforce_deadlines, timeouts, error))
        return timeouts;
    g_free(timeouts);
    return NULL;
}

void timeouts_stop(Timeouts *timeouts)
{
    pthread_mutex_lock(&timeouts->lock);
    timeouts->stopping = true;
    pthread_cond_signal(&timeouts->stopped);
    pthread_mutex_unlock(&timeouts->lock);
    pthread_join(timeouts->thread, NULL);
    g_free(timeouts);
}

ConnectionTimer *connection_timer_start(Timeouts *timeouts, int connection, gint64 deadline)
{
    ConnectionTimer *timer = g_new0(ConnectionTimer, 1);
    timer->link.data = timer;
    timer->connection = connection;
    connection_timer_set(timer, deadline);
    pthread_mutex_lock(&timeouts->lock);
    g_queue_push_tail_link(&timeouts->timers, &timer->link);
    pthread_mutex_unlock(&timeouts->lock);
    return timer;
}

void connection_timer_set(ConnectionTimer *timer, gint64 deadline)
{
    atomic_store(&timer->deadline, deadline);
}

void connection_timer_stop(Timeouts *timeouts, ConnectionTimer *timer)
{
    pthread_mutex_lock(&timeouts->lock);
    g_queue_unlink(&timeouts->timers, &timer->link);
    pthread_mutex_unlock(&timeouts->lock);
    g_free(timer);
}

void connection_timer_set_unfinished(ConnectionTimer *timer, bool unfinished)
{
    struct linger reset_on_close = {.l_onoff = unfinished};
    setsockopt(timer->connection, SOL_SOCKET, SO_LINGER, &reset_on_close, sizeof reset_on_close);
    atomic_store(&timer->unfinished, unfinished);
}

/* libmicrohttpd shuts a socket down before it closes it, which the client would see as a proper
 * end. Connecting to AF_UNSPEC resets a connection and leaves its descriptor open. */
void connection_timer_reset_unfinished(ConnectionTimer *timer)
{
    struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    if (atomic_exchange(&timer->unfinished, false))
        (void)connect(timer->connection, &nowhere, sizeof nowhere);
}

void timeouts_reset_unfinished(Timeouts *timeouts)
{
    LOCK_GUARD(&timeouts->lock);
    for (const GList *link = timeouts->timers.head; link; link = link->next)
        connection_timer_reset_unfinished(link->data);
}

gboolean connection_timer_client_closed(const ConnectionTimer *timer)
{
    return poll(&(struct pollfd){.fd = timer->connection, .events = POLLRDHUP}, 1, 0) > 0;
}
