/* The Unix socket in a data directory: its address, and frames with descriptors on it. Whoever may
 * write to the socket, which the monitor's umask decides, may give it any command. */
#pragma once

#include "api/command/frame.h"

#define SOCKET_NAME "tidings.sock"

/* Both return a descriptor, or -1 with errno set. The path may be of any length. Listening replaces
 * the socket that a dead monitor left, so only the directory's writer may do it. */
int wire_listen(const char *directory);
int wire_connect(const char *directory);

/* Sends a frame, and with it `descriptor` unless that is -1. Returns false if the peer has left or
 * has stalled. */
bool wire_send(int connection, FrameKind kind, Slice payload, int descriptor);

/* Receives a frame into `payload`, followed by a NUL that the length does not count. Unless
 * `descriptor` is NULL, it is set to a descriptor that the caller then owns, or to -1. Returns
 * false if the peer has left or has stalled. */
bool wire_receive(int connection, FrameKind *kind, Buffer *payload, int *descriptor);
