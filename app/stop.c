#include "app/stop.h"

#include "index/time/calendar.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#define NANOSECONDS_IN_MILLISECOND 1000000

static sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGQUIT);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    return signals;
}

/* The signals stay blocked until the process exits, because timeout(1) and systemd can send a
 * second one during the last flush. */
void stop_catch_signals(void)
{
    sigset_t signals = stop_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

void stop_request(void)
{
    kill(getpid(), SIGTERM);
}

bool stop_wait(int64_t timeout)
{
    sigset_t signals = stop_signals();
    struct timespec span = {timeout / SECOND_MS, timeout % SECOND_MS * NANOSECONDS_IN_MILLISECOND};
    while (sigtimedwait(&signals, NULL, timeout == STOP_WAIT_FOREVER ? NULL : &span) < 0) {
        if (errno != EINTR) /* The wait is interrupted after SIGCONT. */
            return false;
    }
    return true;
}
