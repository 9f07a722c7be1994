#include "api/http/address.h"

#include "base/error.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

enum {
    DECIMAL = 10
};

char *address_host(const char *authority)
{
    if (*authority == '[')
        return g_ascii_strdown(authority + 1, (gssize)strcspn(authority + 1, "]"));
    return g_ascii_strdown(authority, (gssize)strcspn(authority, ":"));
}

bool address_is_loopback(const char *host)
{
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, host, &four) == 1)
        return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &six) == 1)
        return IN6_IS_ADDR_LOOPBACK(&six);
    return strcmp(host, "localhost") == 0;
}

typedef struct {
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
} Digits;

static Digits digits_of(const ListenAddress *address)
{
    Digits digits = {"", ""};
    getnameinfo((const struct sockaddr *)&address->storage, address->length, digits.host,
                sizeof digits.host, digits.port, sizeof digits.port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return digits;
}

static char *describe(const ListenAddress *address)
{
    Digits digits = digits_of(address);
    return g_strdup_printf(strchr(digits.host, ':') ? "[%s]:%s" : "%s:%s", digits.host,
                           digits.port);
}

bool address_resolve(const char *text, ListenAddress *address, GError **error)
{
    const char *colon = strrchr(text, ':');
    const char *port = colon ? colon + 1 : text;
    bool ambiguous = colon && *text != '[' && strchr(text, ':') != colon;
    if (ambiguous || !g_ascii_string_to_unsigned(port, DECIMAL, 0, G_MAXUINT16, NULL, NULL))
        return FAIL(error, ERROR_USAGE,
                    "--listen: expected HOST:PORT, such as 127.0.0.1:8420 or [::1]:8420, not '%s'",
                    text);
    g_autofree char *host = address_host(colon ? text : "127.0.0.1");
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int failure = getaddrinfo(*host ? host : "0.0.0.0", port, &hints, &found);
    if (failure)
        return FAIL(error, ERROR_USAGE, "--listen: cannot find the host '%s': %s", host,
                    gai_strerror(failure));
    /* If the name has several addresses, prefer IPv4, which every client can reach. */
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *each = found; each; each = each->ai_next)
        if (each->ai_family == AF_INET && chosen->ai_family != AF_INET)
            chosen = each;
    *address = (ListenAddress){.length = chosen->ai_addrlen};
    memcpy(&address->storage, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    Digits digits = digits_of(address);
    address->loopback = address_is_loopback(digits.host);
    return true;
}

int address_listen(const ListenAddress *address, char **url, GError **error)
{
    ListenAddress bound = *address;
    struct sockaddr *place = (struct sockaddr *)&bound.storage;
    int listener =
        socket(address->storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool listening = listener >= 0 &&
                     setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                     bind(listener, place, bound.length) == 0 && listen(listener, SOMAXCONN) == 0 &&
                     getsockname(listener, place, &bound.length) == 0;
    int cause = errno;
    g_autofree char *name = describe(&bound);
    if (listening) {
        *url = g_strconcat("http://", name, NULL);
        return listener;
    }
    g_set_error(error, TIDINGS_ERROR, ERROR_FAILED,
                "cannot listen on %s: %s; choose another address with --listen", name,
                g_strerror(cause));
    if (listener >= 0)
        close(listener);
    return -1;
}
