/* The demo's temporary directory and private redis-server. Both are removed when this process ends,
 * even by SIGKILL. Use it from the main thread, because Redis is killed when the thread that
 * started it ends. */
#pragma once

#include <glib.h>

typedef struct Sandbox Sandbox;

Sandbox *sandbox_new(GError **error);

/* Returns once Redis has ended and the directory is gone. */
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

const char *sandbox_directory(const Sandbox *sandbox);

/* Starts Redis on loopback and returns its port once it listens, or 0. ERROR_NOT_FOUND if it is not
 * installed. */
int sandbox_start_redis(Sandbox *sandbox, GError **error);

/* Returns `wanted` if that port of 127.0.0.1 is free, and otherwise 0. If `wanted` is 0 it returns
 * any free port. */
int sandbox_free_port(int wanted);
