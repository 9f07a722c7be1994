/* What the demo borrows from the machine: a temporary directory and a redis-server. Both go when
 * this process does, even by SIGKILL. Use it from the main thread, whose end stops Redis. */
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

/* `wanted` if that port of 127.0.0.1 is free, or any free one for 0; otherwise 0. */
int sandbox_free_port(int wanted);
