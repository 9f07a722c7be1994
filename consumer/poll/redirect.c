#include "consumer/poll/redirect.h"

#include <arpa/inet.h>
#include <limits.h>
#include <netdb.h>
#include <string.h>

enum {
    HTTP_PORT = 80,
    HTTPS_PORT = 443,
    IPV4_IN_LAST_BYTES = 12,
    IPV4_IN_6TO4 = 2,
};

typedef struct {
    uint8_t start[sizeof(struct in6_addr)];
    unsigned bits;
} AddressBlock;

static const AddressBlock private_ipv4[] = {
    {{0}, 8},        {{10}, 8},         {{100, 64}, 10},  {{127}, 8},      {{169, 254}, 16},
    {{172, 16}, 12}, {{192, 0, 0}, 24}, {{192, 168}, 16}, {{198, 18}, 15}, {{224}, 3},
};

static const AddressBlock global_ipv6 = {{0x20}, 3};
static const AddressBlock teredo = {{0x20, 0x01, 0, 0}, 32};
static const AddressBlock six_to_four = {{0x20, 0x02}, 16};
static const AddressBlock nat64 = {{0, 0x64, 0xff, 0x9b}, 96};
static const AddressBlock mapped_ipv4 = {{[10] = 0xff, 0xff}, 96};

static bool is_within(const uint8_t *address, const AddressBlock *block)
{
    unsigned whole = block->bits / CHAR_BIT;
    unsigned rest = block->bits % CHAR_BIT;
    return memcmp(address, block->start, whole) == 0 &&
           (rest == 0 || (address[whole] ^ block->start[whole]) >> (CHAR_BIT - rest) == 0);
}

static bool is_private_ipv4(const uint8_t *address)
{
    for (size_t i = 0; i < G_N_ELEMENTS(private_ipv4); i++)
        if (is_within(address, &private_ipv4[i]))
            return true;
    return false;
}

static bool is_private_ipv6(const uint8_t *address)
{
    if (is_within(address, &mapped_ipv4) || is_within(address, &nat64))
        return is_private_ipv4(address + IPV4_IN_LAST_BYTES);
    if (is_within(address, &six_to_four))
        return is_private_ipv4(address + IPV4_IN_6TO4);
    return !is_within(address, &global_ipv6) || is_within(address, &teredo);
}

bool address_is_private(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return is_private_ipv4((const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr);
    return address->sa_family != AF_INET6 ||
           is_private_ipv6(((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr);
}

bool host_is_private(const char *host)
{
    static const char *const domains[] = {".localhost", ".local", ".internal", ".home.arpa"};
    g_autofree char *name = g_strndup(host, strlen(host) - g_str_has_suffix(host, "."));
    struct addrinfo *found = NULL;
    if (getaddrinfo(name, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found) == 0) {
        bool is_private = address_is_private(found->ai_addr);
        freeaddrinfo(found);
        return is_private;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(domains); i++)
        if (g_str_has_suffix(name, domains[i]))
            return true;
    return !strchr(name, '.');
}

/* A proxy resolves names itself, so behind one only the name tells where a host is. */
void redirect_rule_note(RedirectRule *rule, const HttpUrl *url, const char *peer,
                        unsigned peer_port)
{
    bool is_direct = peer_port == url->port && *peer;
    rule->public_only |= !host_is_private(is_direct ? peer : url->host);
}

bool redirect_rule_allows_url(const RedirectRule *rule, const HttpUrl *url)
{
    return !rule->public_only || !host_is_private(url->host);
}

static unsigned port_of(const struct sockaddr *address)
{
    return ntohs(address->sa_family == AF_INET ? ((const struct sockaddr_in *)address)->sin_port
                                               : ((const struct sockaddr_in6 *)address)->sin6_port);
}

bool redirect_rule_allows_peer(const RedirectRule *rule, const HttpUrl *url,
                               const struct sockaddr *peer)
{
    return !rule->public_only || !address_is_private(peer) || port_of(peer) != url->port;
}

bool redirect_keeps_headers(const HttpUrl *named, const HttpUrl *url)
{
    bool is_upgrade =
        !named->is_secure && named->port == HTTP_PORT && url->is_secure && url->port == HTTPS_PORT;
    return g_str_equal(named->host, url->host) &&
           (is_upgrade || (named->port == url->port && named->is_secure == url->is_secure));
}
