#include "api/command/frame.h"

#include "api/limits.h"

void frame_write_header(FrameKind kind, size_t length, char header[FRAME_HEADER_BYTES])
{
    guint32 ordered = GUINT32_TO_LE((guint32)length);
    header[0] = (char)kind;
    memcpy(header + 1, &ordered, sizeof ordered);
}

bool frame_read_header(const char header[FRAME_HEADER_BYTES], FrameKind *kind, size_t *length)
{
    guint32 ordered = 0;
    memcpy(&ordered, header + 1, sizeof ordered);
    *kind = (unsigned char)header[0];
    *length = GUINT32_FROM_LE(ordered);
    return *kind <= FRAME_NO_INPUT && *length <= LIMIT_FRAME_BYTES;
}

void frame_describe_end(const Call *call, const GError *error, Buffer *payload)
{
    BUFFER_PUSH(payload, char, (char)call_status(call, error));
    if (error) {
        g_autofree char *message = call_describe_failure(call, error);
        buffer_append(payload, message, strlen(message));
    }
}

void call_outcome_clear(CallOutcome *outcome)
{
    g_free(outcome->message);
    *outcome = (CallOutcome){0};
}

bool frame_deliver(FrameKind kind, Slice payload, Output output, CallOutcome *outcome)
{
    if (kind < FRAME_END)
        return output.write(output.context, (OutputChannel)kind, payload);
    if (kind == FRAME_END && payload.length && !outcome->known) {
        outcome->known = true;
        outcome->status = (unsigned char)payload.data[0];
        if (payload.length > 1)
            outcome->message = g_strndup(payload.data + 1, payload.length - 1);
    }
    return true;
}
