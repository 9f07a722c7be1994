#include "cluster/peer.h"

#include "tests/support/stores.h"

#include <arpa/inet.h>
#include <unistd.h>

/* A socket that nobody accepts from is what a frozen node looks like. Returns its URL. */
static char *listen_in_silence(int listener)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(listener, SOMAXCONN), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
    return g_strdup_printf("http://127.0.0.1:%u", ntohs(address.sin_port));
}

static void counting_is_given_up_on_a_frozen_owner_that_is_not_replaced(void **state)
{
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    g_autofree char *url = listen_in_silence(listener);
    g_auto(ShardOwner) owner = shard_owner_new(1, url);
    assert_true(shard_owner_write(*state, &owner, NULL));
    g_autoptr(Peer) peer = peer_new(0, *state);
    g_auto(Buffer) reply = {0};
    GError *error = NULL;
    assert_false(
        peer_ask(peer, &owner, SHARD_REQUEST_SUMS, (Slice){0}, PEER_UNLIMITED, &reply, &error));
    assert_failure(&error, ERROR_UNAVAILABLE, "does not answer");
    close(listener);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DIRECTORY_TEST(counting_is_given_up_on_a_frozen_owner_that_is_not_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
