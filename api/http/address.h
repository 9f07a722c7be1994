/* Host names and the address of --listen. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/socket.h>

/* The host of `HOST`, `HOST:PORT` or `[ADDRESS]:PORT`, new, in lower case and without brackets. */
char *address_host(const char *authority);

/* Whether it is `localhost` or a loopback address in digits. No name is looked up. */
bool address_is_loopback(const char *host);

typedef struct {
    struct sockaddr_storage storage;
    socklen_t length;
    bool loopback;
} ListenAddress;

/* Reads HOST:PORT, :PORT for every interface, or PORT for loopback. Fails with ERROR_USAGE. */
bool address_resolve(const char *text, ListenAddress *address, GError **error);

/* Returns a listening socket and sets `url` to a new string; or returns -1. */
int address_listen(const ListenAddress *address, char **url, GError **error);
