#include "api/socket/listener.h"

#include "api/limits.h"
#include "api/socket/session.h"
#include "api/socket/wire.h"
#include "base/error.h"
#include "base/threads.h"
#include "monitor/monitor.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    WATCHED_WAKE,
    WATCHED_SOCKET,
    WATCHED_CLIENTS,
    PAUSE_AFTER_FAILURE_MICROSECONDS = 100000,
};

/* One connected client. The listener's thread opens and closes `connection`, and the client's
 * thread only uses it. */
typedef struct {
    Listener *listener;
    int connection; /* -1 if this slot is free */
    pthread_t thread;
    atomic_bool cancelled;
    atomic_bool done;
} Client;

struct Listener {
    Monitor *monitor;
    Scheduler *scheduler;
    int socket;
    int wake;
    pthread_t thread;
    atomic_bool stopping;
    Client clients[LIMIT_SOCKET_CALLS];
};

static void *serve_client(void *context)
{
    Client *client = context;
    session_serve(client->listener->monitor, client->listener->scheduler, client->connection,
                  &client->cancelled);
    atomic_store(&client->done, true);
    eventfd_write(client->listener->wake, 1);
    return NULL;
}

static void accept_client(Listener *listener, Client *client)
{
    int connection = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0) {
        if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
            g_warning("cannot accept a command: %s", g_strerror(errno));
            g_usleep(PAUSE_AFTER_FAILURE_MICROSECONDS);
        }
        return;
    }
    struct timeval timeout = {.tv_sec = LIMIT_SOCKET_IDLE_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    client->listener = listener;
    client->connection = connection;
    atomic_store(&client->cancelled, false);
    atomic_store(&client->done, false);
    g_autoptr(GError) failure = NULL;
    if (!thread_try_start(&client->thread, "command", serve_client, client, &failure)) {
        g_warning("%s", failure->message);
        close(connection);
        client->connection = -1;
    }
}

static void close_client(Client *client)
{
    if (client->connection < 0)
        return;
    pthread_join(client->thread, NULL);
    close(client->connection);
    client->connection = -1;
}

/* Waits until a client connects, finishes or hangs up, and handles that. */
static void poll_once(Listener *listener)
{
    struct pollfd watched[WATCHED_CLIENTS + LIMIT_SOCKET_CALLS];
    Client *vacant = NULL;
    for (size_t i = 0; i < LIMIT_SOCKET_CALLS; i++) {
        Client *client = &listener->clients[i];
        if (atomic_load(&client->done))
            close_client(client);
        if (client->connection < 0)
            vacant = client;
        int connection = atomic_load(&client->cancelled) ? -1 : client->connection;
        watched[WATCHED_CLIENTS + i] = (struct pollfd){.fd = connection, .events = POLLRDHUP};
    }
    watched[WATCHED_WAKE] = (struct pollfd){.fd = listener->wake, .events = POLLIN};
    watched[WATCHED_SOCKET] =
        (struct pollfd){.fd = vacant ? listener->socket : -1, .events = POLLIN};
    if (poll(watched, G_N_ELEMENTS(watched), -1) < 0)
        return;
    eventfd_t wakes = 0;
    if (watched[WATCHED_WAKE].revents)
        eventfd_read(listener->wake, &wakes);
    for (size_t i = 0; i < LIMIT_SOCKET_CALLS; i++)
        if (watched[WATCHED_CLIENTS + i].revents)
            atomic_store(&listener->clients[i].cancelled, true);
    if (vacant && watched[WATCHED_SOCKET].revents)
        accept_client(listener, vacant);
}

static void *listen_until_stopped(void *context)
{
    Listener *listener = context;
    while (!atomic_load(&listener->stopping))
        poll_once(listener);
    for (size_t i = 0; i < LIMIT_SOCKET_CALLS; i++) {
        atomic_store(&listener->clients[i].cancelled, true);
        if (listener->clients[i].connection >= 0)
            shutdown(listener->clients[i].connection, SHUT_RDWR);
    }
    for (size_t i = 0; i < LIMIT_SOCKET_CALLS; i++)
        close_client(&listener->clients[i]);
    return NULL;
}

static void listener_free(Listener *listener)
{
    if (listener->socket >= 0)
        close(listener->socket);
    if (listener->wake >= 0)
        close(listener->wake);
    g_free(listener);
}

Listener *listener_start(Monitor *monitor, Scheduler *scheduler, GError **error)
{
    Listener *listener = g_new0(Listener, 1);
    listener->monitor = monitor;
    listener->scheduler = scheduler;
    for (size_t i = 0; i < LIMIT_SOCKET_CALLS; i++)
        listener->clients[i].connection = -1;
    listener->wake = eventfd(0, EFD_CLOEXEC);
    listener->socket = listener->wake < 0 ? -1 : wire_listen(monitor_directory(monitor));
    if (listener->socket < 0)
        g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "cannot listen on %s/" SOCKET_NAME ": %s",
                    monitor_directory(monitor), g_strerror(errno));
    else if (thread_try_start(&listener->thread, "socket", listen_until_stopped, listener, error))
        return listener;
    listener_free(listener);
    return NULL;
}

void listener_stop(Listener *listener)
{
    g_autofree char *path =
        g_build_filename(monitor_directory(listener->monitor), SOCKET_NAME, NULL);
    unlink(path);
    atomic_store(&listener->stopping, true);
    eventfd_write(listener->wake, 1);
    pthread_join(listener->thread, NULL);
    listener_free(listener);
}
