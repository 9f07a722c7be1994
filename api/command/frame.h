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
    /* The rest are for the socket only. */
    /* Words that each end with a NUL: the command; the bytes of input; CALL_STARTUP_OPTIONS names of options
     * that only the monitor's own command line can set, or empty words; then names and values. */
    FRAME_CALL,
    FRAME_WANT_INPUT, /* from the monitor; one of the next two answers it */
    FRAME_INPUT,      /* a name, and a descriptor beside the frame */
    FRAME_NO_INPUT,   /* empty, or why the next input could not be opened */
} FrameKind;

void frame_write_header(FrameKind kind, size_t length, char header[FRAME_HEADER_BYTES]);

/* False if it is no frame's header. */
bool frame_read_header(const char header[FRAME_HEADER_BYTES], FrameKind *kind, size_t *length);

/* Appends the payload of FRAME_END. `error` is NULL after success. */
void frame_describe_end(const Call *call, const GError *error, Buffer *payload);

/* How a call ended, as the command line sees it. Zero it to begin. */
typedef struct {
    bool known;
    ExitStatus status;
    char *message; /* or NULL */
} CallOutcome;

void call_outcome_clear(CallOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallOutcome, call_outcome_clear)

/* Passes a frame of output on, or fills `ending`. False once the reader has left. */
bool frame_deliver(FrameKind kind, Slice payload, Output output, CallOutcome *outcome);
