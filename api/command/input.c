#include "api/command/input.h"

#include "api/limits.h"
#include "base/error.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
    READ_BYTES = 256 << 10,
    LOOK_INTERVAL_MS = 100,
    MEBIBYTE = 1 << 20,
};

static bool read_all(const ReplayInput *input, const atomic_bool *cancelled, Buffer *bytes,
                     GError **error)
{
    while (!cancelled || !atomic_load(cancelled)) {
        if (poll(&(struct pollfd){.fd = input->descriptor, .events = POLLIN}, 1,
                 LOOK_INTERVAL_MS) <= 0)
            continue;
        ssize_t size = read(input->descriptor, buffer_reserve(bytes, READ_BYTES), READ_BYTES);
        if (size == 0)
            return true;
        if (size < 0 && errno != EINTR && errno != EAGAIN)
            return FAIL(error, ERROR_FAILED, "cannot read %s: %s", input->name, g_strerror(errno));
        bytes->length += (size_t)MAX(size, 0);
        if (bytes->length > LIMIT_HTTP_INPUT_BYTES)
            return FAIL(error, ERROR_USAGE,
                        "%s is larger than %d MiB; split it, or use 'tidings replay' for stories",
                        input->name, LIMIT_HTTP_INPUT_BYTES / MEBIBYTE);
    }
    return FAIL(error, ERROR_UNAVAILABLE, "stopped while reading %s", input->name);
}

bool input_read(const ReplayInputs *inputs, const atomic_bool *cancelled, Buffer *bytes,
                char **name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *first = NULL;
    ReplayInput input;
    while (!cause && inputs->next(inputs->context, &input, &cause)) {
        if (first) {
            g_set_error(&cause, TIDINGS_ERROR, ERROR_USAGE, "expected one file, and %s is a second",
                        input.name);
        } else {
            first = g_strdup(input.name);
            read_all(&input, cancelled, bytes, &cause);
        }
        replay_input_clear(&input);
    }
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (name)
        *name = g_strdup(first ? first : "request");
    return true;
}
