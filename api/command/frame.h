/* How a command's output and exit status travel from a monitor to the command line, over the Unix
 * socket and over HTTP alike. A frame is one byte of kind, four of length (little-endian) and the
 * payload. A reply without FRAME_END has failed. */
#pragma once

#include "api/command/command.h"
#include "base/buffer.h"

#define MEDIA_FRAMES "application/x-tidings-frames"

enum {
    FRAME_HEADER_BYTES = 5,
    CALL_STARTUP_OPTIONS = 2,
};

typedef enum {
    FRAME_RESULT = CHANNEL_RESULT,
    FRAME_NOTE = CHANNEL_NOTE,
    FRAME_PROGRESS = CHANNEL_PROGRESS,
    FRAME_END, /* a byte of ExitStatus, then the message of a failure */
    /* Only on the socket: the request, as words that each end with a NUL. They are the command, the
     * size of its input in bytes, CALL_STARTUP_OPTIONS words for options that the user gave but
     * that only take effect when a monitor starts (each is a name, or empty), and then the names
     * and values of the arguments. Such an option that was typed comes among the arguments instead,
     * with -- before its name, for the monitor to compare with its own. */
    FRAME_CALL,
    /* Only on the socket: the monitor asks for the next input, and the client answers with
     * FRAME_INPUT or FRAME_NO_INPUT. */
    FRAME_WANT_INPUT,
    FRAME_INPUT,    /* a name, and a descriptor beside the frame */
    FRAME_NO_INPUT, /* empty, or why the next input could not be opened */
} FrameKind;

void frame_write_header(FrameKind kind, size_t length, char header[FRAME_HEADER_BYTES]);

/* Returns false if the bytes are not a valid header. */
bool frame_read_header(const char header[FRAME_HEADER_BYTES], FrameKind *kind, size_t *length);

/* Appends the payload of FRAME_END. `error` is NULL after success. */
void frame_describe_end(const Call *call, const GError *error, Buffer *payload);

/* How a call ended, as the command line sees it. The caller initialises it to zero. */
typedef struct {
    bool known;
    ExitStatus status;
    char *message; /* or NULL */
} CallOutcome;

void call_outcome_clear(CallOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallOutcome, call_outcome_clear)

/* Writes a frame of output to `output`, or fills `outcome` from FRAME_END. Returns false once
 * nobody reads the output. */
bool frame_deliver(FrameKind kind, Slice payload, Output output, CallOutcome *outcome);
