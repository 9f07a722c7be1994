/* Serves a monitor's commands, events, health and dashboard, on threads of its own: on the Unix
 * socket in its data directory, and on a TCP address. docs/api.md describes what it answers. */
#pragma once

#include "api/command/command.h"

typedef struct Server Server;

/* --listen, --token, --allow-host, --request-timeout and --query-memory. */
extern const Parameter server_parameters[];

/* Fails with ERROR_USAGE for an address that is malformed, or is not loopback and has no token.
 * server_start checks this too; call it first to fail before anything is opened. */
bool server_check_arguments(const Arguments *arguments, GError **error);

/* `monitor` outlives the server. Port 0 picks a free port. */
Server *server_start(Monitor *monitor, const Arguments *arguments, GError **error);

/* Such as "http://127.0.0.1:8420". */
const char *server_url(const Server *server);

/* Cuts off the calls in progress, waits for their handlers, and removes the socket. */
void server_stop(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_stop)
