/* What a redirect may do. Whoever runs a public feed must not be able to make Tidings fetch from
 * the private network that it runs in, nor to send a key to another host. Nothing here uses the
 * network.
 */
#pragma once

#include "consumer/poll/http_url.h"

#include <sys/socket.h>

/* Whether an address lies outside the public internet: loopback, private, link-local, shared,
 * multicast or reserved, also where it is wrapped in IPv6. */
bool address_is_private(const struct sockaddr *address);

/* Whether `host` is such an address in digits, or a name that only local resolvers know. */
bool host_is_private(const char *host);

/* What the hops so far allow of the next. Zero it for the URL that the user named, which may be
 * anywhere. */
typedef struct {
    bool public_only;
} RedirectRule;

/* Notes that the server at `url` has answered with a redirect, over a connection to `peer`. That is
 * its own address in digits, or a proxy's. */
void redirect_rule_note(RedirectRule *rule, const HttpUrl *url, const char *peer,
                        unsigned peer_port);

/* Whether `url` may be requested, as far as its spelling tells. */
bool redirect_rule_allows_url(const RedirectRule *rule, const HttpUrl *url);

/* Whether a connection for `url` may be opened to the address that a name was resolved to. One to
 * another port than the URL's goes to a proxy, which may be private. */
bool redirect_rule_allows_peer(const RedirectRule *rule, const HttpUrl *url,
                               const struct sockaddr *peer);

/* Whether the headers that are meant for `named` may be sent to `url`: it has the same scheme, host
 * and port, or has only moved to https. */
bool redirect_keeps_headers(const HttpUrl *named, const HttpUrl *url);
