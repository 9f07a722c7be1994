#include "api/http/timeouts.h"

#include "base/error.h"
#include "base/threads.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>

#define ROUND_INTERVAL (G_TIME_SPAN_SECOND / 2)

struct Lease {
    GList link;
    int connection;
    _Atomic gint64 deadline;
};

struct Reaper {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    bool stopping;
    GQueue leases;
};

static void *reap(void *context)
{
    Reaper *reaper = context;
    pthread_mutex_lock(&reaper->lock);
    while (!reaper->stopping) {
        gint64 now = g_get_monotonic_time();
        for (const GList *link = reaper->leases.head; link; link = link->next) {
            Lease *lease = link->data;
            if (atomic_load(&lease->deadline) < now)
                shutdown(lease->connection, SHUT_RDWR);
        }
        condition_wait_until(&reaper->stopped, &reaper->lock, now + ROUND_INTERVAL);
    }
    pthread_mutex_unlock(&reaper->lock);
    return NULL;
}

Reaper *reaper_start(GError **error)
{
    Reaper *reaper = g_new(Reaper, 1);
    *reaper = (Reaper){.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};
    if (thread_try_start(&reaper->thread, "reaper", reap, reaper, error))
        return reaper;
    g_free(reaper);
    return NULL;
}

void reaper_stop(Reaper *reaper)
{
    pthread_mutex_lock(&reaper->lock);
    reaper->stopping = true;
    pthread_cond_signal(&reaper->stopped);
    pthread_mutex_unlock(&reaper->lock);
    pthread_join(reaper->thread, NULL);
    g_free(reaper);
}

Lease *lease_begin(Reaper *reaper, int connection, gint64 deadline)
{
    Lease *lease = g_new0(Lease, 1);
    lease->link.data = lease;
    lease->connection = connection;
    lease_renew(lease, deadline);
    pthread_mutex_lock(&reaper->lock);
    g_queue_push_tail_link(&reaper->leases, &lease->link);
    pthread_mutex_unlock(&reaper->lock);
    return lease;
}

void lease_renew(Lease *lease, gint64 deadline)
{
    atomic_store(&lease->deadline, deadline);
}

void lease_end(Reaper *reaper, Lease *lease)
{
    pthread_mutex_lock(&reaper->lock);
    g_queue_unlink(&reaper->leases, &lease->link);
    pthread_mutex_unlock(&reaper->lock);
    g_free(lease);
}

gboolean lease_is_deserted(const Lease *lease)
{
    return poll(&(struct pollfd){.fd = lease->connection, .events = POLLRDHUP}, 1, 0) > 0;
}
