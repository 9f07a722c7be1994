/* The Unix socket in a data directory: its address, and frames with descriptors on it. Whoever may
 * write to the socket, which the monitor's umask decides, may give it any command. */
#pragma once

#include "api/command/frame.h"

#define SOCKET_NAME "tidings.sock"

/* Both return a descriptor, or -1 with errno set. The path may be of any length. Listening replaces
 * the socket that a dead monitor left, so only the directory's writer may do it. */
int wire_listen(const char *directory);
int wire_connect(const char *directory);

/* `descriptor` is -1 or travels with the frame. False if the peer has left or has stalled. */
bool wire_send(int connection, FrameKind kind, Slice payload, int descriptor);

/* Replaces `payload`, and ends it with a NUL that its length leaves out. `descriptor` may be NULL;
 * it gets one that the caller then owns, or -1. False likewise. */
bool wire_receive(int connection, FrameKind *kind, Buffer *payload, int *descriptor);
