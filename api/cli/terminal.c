#include "api/cli/terminal.h"

#include "sink/log.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 80
};

static atomic_bool interrupted;

static void note_interrupt(G_GNUC_UNUSED int number)
{
    atomic_store(&interrupted, true);
}

static void catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static bool write_result(Terminal *terminal, Slice bytes)
{
    while (bytes.length && !terminal->failure) {
        ssize_t written = write(STDOUT_FILENO, bytes.data, bytes.length);
        if (written >= 0)
            bytes = (Slice){bytes.data + written, bytes.length - (size_t)written};
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            terminal->failure = errno;
    }
    return !terminal->failure;
}

static bool write_output(void *context, OutputChannel channel, Slice bytes)
{
    Terminal *terminal = context;
    if (channel == CHANNEL_RESULT)
        return write_result(terminal, bytes);
    g_autofree char *text = g_strndup(bytes.data, bytes.length);
    if (channel == CHANNEL_NOTE) {
        log_say(text);
        return true;
    }
    if (terminal->interruptible)
        catch_interrupts();
    terminal->interruptible = false;
    log_progress(text);
    return !atomic_load(&interrupted);
}

Output terminal_output(Terminal *terminal)
{
    return (Output){write_output, terminal};
}

void terminal_allow_interrupts(Terminal *terminal)
{
    terminal->interruptible = true;
}

void terminal_describe(Arguments *arguments)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return;
    if (!arguments_given(arguments, "width")) {
        int64_t widest = arguments_parameter(arguments, "width")->maximum;
        g_autofree char *width =
            g_strdup_printf("%d", size.ws_col ? (int)MIN(size.ws_col, widest) : USUAL_WIDTH);
        arguments_add(arguments, "width", width, NULL);
    }
    const char *no_color = g_getenv("NO_COLOR");
    bool plain = (no_color && *no_color) || g_strcmp0(g_getenv("TERM"), "dumb") == 0;
    if (!plain && g_ascii_strcasecmp(arguments_text(arguments, "color"), "auto") == 0)
        arguments_add(arguments, "color", "always", NULL);
}
