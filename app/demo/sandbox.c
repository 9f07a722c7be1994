#include "app/demo/sandbox.h"

#include "base/error.h"

#include <glib/gstdio.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Removes the directory once its standard input closes, which happens however this process ends. */
#define CLEANUP_SCRIPT "read -r line; exec rm -rf -- \"$1\""

#define REDIS_START_TIMEOUT (30 * G_TIME_SPAN_SECOND)
#define REDIS_PROBE_EVERY (5 * G_TIME_SPAN_MILLISECOND)

struct Sandbox {
    char *directory;
    GPid cleanup;
    int cleanup_input;
    GPid redis;
};

/* In a session of its own, a child is spared the Ctrl-C that is meant for the demo. */
static void detach(G_GNUC_UNUSED void *context)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
}

static void detach_and_die_with_parent(void *context)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    detach(context);
}

static bool spawn(const char **command, GSpawnChildSetupFunc setup, GPid *child, int *input,
                  GError **error)
{
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL;
    return g_spawn_async_with_pipes(NULL, (char **)command, NULL, flags, setup, NULL, child, input,
                                    NULL, NULL, error);
}

Sandbox *sandbox_new(GError **error)
{
    g_autoptr(Sandbox) sandbox = g_new0(Sandbox, 1);
    sandbox->directory = g_dir_make_tmp("tidings-demo-XXXXXX", error);
    if (!sandbox->directory)
        return NULL;
    const char *command[] = {"/bin/sh", "-c", CLEANUP_SCRIPT, "cleanup", sandbox->directory, NULL};
    if (!spawn(command, detach, &sandbox->cleanup, &sandbox->cleanup_input, error)) {
        g_rmdir(sandbox->directory);
        return NULL;
    }
    return g_steal_pointer(&sandbox);
}

void sandbox_free(Sandbox *sandbox)
{
    if (sandbox->redis) {
        kill(sandbox->redis, SIGKILL);
        waitpid(sandbox->redis, NULL, 0);
    }
    if (sandbox->cleanup) {
        close(sandbox->cleanup_input);
        waitpid(sandbox->cleanup, NULL, 0);
    }
    g_free(sandbox->directory);
    g_free(sandbox);
}

const char *sandbox_directory(const Sandbox *sandbox)
{
    return sandbox->directory;
}

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int sandbox_free_port(int wanted)
{
    struct sockaddr_in address = loopback(wanted);
    socklen_t size = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    bool bound = bind(probe, (struct sockaddr *)&address, size) == 0 &&
                 getsockname(probe, (struct sockaddr *)&address, &size) == 0;
    close(probe);
    return bound ? ntohs(address.sin_port) : 0;
}

static bool is_listening(int port)
{
    struct sockaddr_in address = loopback(port);
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool connected = connect(probe, (struct sockaddr *)&address, sizeof address) == 0;
    close(probe);
    return connected;
}

static bool await_redis(Sandbox *sandbox, int port)
{
    gint64 deadline = g_get_monotonic_time() + REDIS_START_TIMEOUT;
    while (!is_listening(port)) {
        if (waitpid(sandbox->redis, NULL, WNOHANG))
            sandbox->redis = 0;
        if (!sandbox->redis || g_get_monotonic_time() > deadline)
            return false;
        g_usleep(REDIS_PROBE_EVERY);
    }
    return true;
}

int sandbox_start_redis(Sandbox *sandbox, GError **error)
{
    g_autofree char *program = g_find_program_in_path("redis-server");
    if (!program) {
        g_set_error(error, TIDINGS_ERROR, ERROR_NOT_FOUND, "redis-server is not installed");
        return 0;
    }
    int port = sandbox_free_port(0);
    g_autofree char *port_text = g_strdup_printf("%d", port);
    const char *command[] = {program,  "--bind", "127.0.0.1", "--port",           port_text,
                             "--save", "",       "--dir",     sandbox->directory, NULL};
    if (!spawn(command, detach_and_die_with_parent, &sandbox->redis, NULL, error))
        return 0;
    if (await_redis(sandbox, port))
        return port;
    g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "%s did not start on port %d", program, port);
    return 0;
}
