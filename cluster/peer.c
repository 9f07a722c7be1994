#include "cluster/peer.h"

#include "base/error.h"
#include "base/secret.h"
#include "base/threads.h"
#include "cluster/limits.h"

#include <curl/curl.h>

#define BEARER "Bearer "

enum {
    DECIMAL = 10,
    SERVICE_UNAVAILABLE = 503,
    KEEP_ALIVE_SECONDS = 10,
};

static const char *const request_names[SHARD_REQUEST_COUNT] = {
    [SHARD_REQUEST_PING] = "ping",         [SHARD_REQUEST_LIST] = "list",
    [SHARD_REQUEST_DELIVER] = "deliver",   [SHARD_REQUEST_POSITIONS] = "positions",
    [SHARD_REQUEST_MAINTAIN] = "maintain", [SHARD_REQUEST_OUTLINE] = "outline",
    [SHARD_REQUEST_SUMS] = "sums",         [SHARD_REQUEST_QUERY] = "query",
    [SHARD_REQUEST_ARRIVALS] = "arrivals",
};

struct Peer {
    unsigned shard;
    const char *directory;
    CURL *curl;
    Buffer received; /* `received` and `limits` are those of the present request */
    PeerLimits limits;
};

static size_t receive(const char *data, size_t size, size_t count, void *received)
{
    buffer_append(received, data, size * count);
    return size * count;
}

/* A frozen owner keeps its connections open, so silence has to end a request. */
typedef struct {
    Peer *peer;
    const ShardOwner *owner;
    ShardRequestKind kind;
    size_t heard_bytes;
    int64_t heard_at;
} Watchdog;

static bool is_replaced(const Watchdog *watchdog)
{
    g_auto(ShardOwner) newest = {0};
    return shard_owner_read(watchdog->peer->directory, &newest, NULL) &&
           newest.epoch != watchdog->owner->epoch;
}

static bool answers_ping(const Watchdog *watchdog)
{
    const Peer *waiting = watchdog->peer;
    g_autoptr(Peer) peer = peer_new(waiting->shard, waiting->directory);
    g_auto(Buffer) reply = {0};
    return peer_ask(peer, watchdog->owner, SHARD_REQUEST_PING, (Slice){0}, waiting->limits, &reply,
                    NULL);
}

/* Whether to give up a request after CLUSTER_SILENCE_SECONDS without a byte. Counting may rightly
 * take longer, so the owner is asked whether it is still there. A write waits out a failover. */
static bool gives_up_on_silence(const Watchdog *watchdog)
{
    switch (watchdog->kind) {
    case SHARD_REQUEST_SUMS:
    case SHARD_REQUEST_QUERY:
        return is_replaced(watchdog) || !answers_ping(watchdog);
    case SHARD_REQUEST_DELIVER:
    case SHARD_REQUEST_POSITIONS:
    case SHARD_REQUEST_MAINTAIN:
        return is_replaced(watchdog);
    default:
        return true;
    }
}

static int should_abort(void *context, G_GNUC_UNUSED curl_off_t expected,
                        G_GNUC_UNUSED curl_off_t received, G_GNUC_UNUSED curl_off_t to_send,
                        G_GNUC_UNUSED curl_off_t sent)
{
    Watchdog *watchdog = context;
    const atomic_bool *cancelled = watchdog->peer->limits.cancelled;
    if (cancelled && atomic_load(cancelled))
        return true;
    int64_t now = g_get_monotonic_time();
    bool has_news = watchdog->peer->received.length != watchdog->heard_bytes;
    if (!has_news && now - watchdog->heard_at < CLUSTER_SILENCE_SECONDS * G_TIME_SPAN_SECOND)
        return false;
    watchdog->heard_bytes = watchdog->peer->received.length;
    watchdog->heard_at = now;
    return !has_news && gives_up_on_silence(watchdog);
}

Peer *peer_new(unsigned shard, const char *directory)
{
    Peer *peer = g_new0(Peer, 1);
    peer->shard = shard;
    peer->directory = directory;
    CURL *curl = peer->curl = curl_easy_init();
    if (!curl)
        g_error("cannot start libcurl");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CLUSTER_SILENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPIDLE, (long)KEEP_ALIVE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &peer->received);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, should_abort);
    return peer;
}

void peer_free(Peer *peer)
{
    curl_easy_cleanup(peer->curl);
    g_free(peer);
}

/* It is rounded up, so that a request that times out has passed its deadline. To curl, 0 is for
 * ever. */
static long milliseconds_left(const Peer *peer)
{
    if (peer->limits.deadline == NO_DEADLINE)
        return 0;
    int64_t left = peer->limits.deadline - g_get_monotonic_time();
    return MAX(left, 0) / G_TIME_SPAN_MILLISECOND + 2;
}

static CURLcode post(Peer *peer, const ShardOwner *owner, ShardRequestKind kind, Slice request)
{
    g_autofree char *url = g_strdup_printf("%s" PEER_PREFIX "%u/%u/%s", owner->url,
                                           owner->wire_version, peer->shard, request_names[kind]);
    g_autofree char *authorization = g_strconcat("Authorization: " BEARER, owner->question, NULL);
    struct curl_slist *headers = curl_slist_append(NULL, authorization);
    Watchdog watchdog = {peer, owner, kind, .heard_at = g_get_monotonic_time()};
    curl_easy_setopt(peer->curl, CURLOPT_URL, url);
    curl_easy_setopt(peer->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(peer->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request.length);
    curl_easy_setopt(peer->curl, CURLOPT_POSTFIELDS, request.length ? request.data : "");
    curl_easy_setopt(peer->curl, CURLOPT_XFERINFODATA, &watchdog);
    curl_easy_setopt(peer->curl, CURLOPT_TIMEOUT_MS, milliseconds_left(peer));
    CURLcode outcome = curl_easy_perform(peer->curl);
    curl_slist_free_all(headers);
    return outcome;
}

/* An address such as 127.0.0.1 leads elsewhere on another machine, so finding nobody there does not
 * prove that the owner is gone. */
static bool fail_absent(const Peer *peer, const ShardOwner *owner, const char *symptom,
                        GError **error)
{
    if (!shard_owner_is_alive(peer->directory, owner))
        return FAIL(error, ERROR_FENCED, "its node, %s, %s", owner->url, symptom);
    return FAIL(error, ERROR_UNAVAILABLE,
                "its node is running, but is not found at %s from here; check the node's --listen "
                "and --advertise, or use --server",
                owner->url);
}

static bool exchange(Peer *peer, const ShardOwner *owner, ShardRequestKind kind, Slice request,
                     Slice *reply, GError **error)
{
    CURLcode outcome = post(peer, owner, kind, request);
    long status = 0;
    curl_easy_getinfo(peer->curl, CURLINFO_RESPONSE_CODE, &status);
    if (outcome == CURLE_COULDNT_CONNECT)
        return fail_absent(peer, owner, "is not running", error);
    if (outcome == CURLE_ABORTED_BY_CALLBACK || outcome == CURLE_OPERATION_TIMEDOUT ||
        status == SERVICE_UNAVAILABLE)
        return FAIL(error, ERROR_UNAVAILABLE, "its node, %s, does not answer", owner->url);
    if (outcome != CURLE_OK)
        return FAIL(error, ERROR_UNAVAILABLE, "its node, %s, cannot be reached: %s", owner->url,
                    curl_easy_strerror(outcome));
    *reply = (Slice){peer->received.data, peer->received.length};
    char answer[OWNER_SECRET_LENGTH + 1] = "";
    uint8_t failure = 0;
    if (!slice_take_copy(reply, answer, OWNER_SECRET_LENGTH) ||
        !secret_matches(owner->answer, answer) || !slice_take_copy(reply, &failure, 1))
        return fail_absent(peer, owner, "does not have it now", error);
    /* A later release may have codes that this one does not know. */
    ErrorCode code = failure - 1 <= ERROR_UNAVAILABLE ? failure - 1 : ERROR_FAILED;
    return !failure || FAIL(error, code, "%.*s", (int)reply->length, reply->data);
}

static bool fail_other_version(unsigned owner, unsigned asker, GError **error)
{
    return FAIL(error, ERROR_FAILED,
                "its node speaks version %u of the cluster's protocol, and this process version "
                "%u; run the same version of Tidings everywhere",
                owner, asker);
}

bool peer_ask(Peer *peer, const ShardOwner *owner, ShardRequestKind kind, Slice request,
              PeerLimits limits, Buffer *reply, GError **error)
{
    peer->limits = limits;
    Slice result = {0};
    /* An owner file of another version may have been left by a node that died before an upgrade. */
    bool answered = owner->wire_version == PEER_WIRE_VERSION
                        ? exchange(peer, owner, kind, request, &result, error)
                        : exchange(peer, owner, SHARD_REQUEST_PING, (Slice){0}, &result, error) &&
                              fail_other_version(owner->wire_version, PEER_WIRE_VERSION, error);
    if (answered)
        buffer_append(reply, result.data, result.length);
    buffer_clear(&peer->received);
    return answered;
}

/* Takes a number and the slash that follows it off `*text`. */
static bool take_number(const char **text, unsigned *number)
{
    char *end = NULL;
    guint64 value = g_ascii_strtoull(*text, &end, DECIMAL);
    if (end == *text || *end != '/' || value > G_MAXUINT)
        return false;
    *number = (unsigned)value;
    *text = end + 1;
    return true;
}

bool peer_read_path(const char *text, PeerPath *path)
{
    *path = (PeerPath){0};
    if (!g_str_has_prefix(text, PEER_PREFIX))
        return false;
    text += strlen(PEER_PREFIX);
    if (!take_number(&text, &path->wire_version) || !take_number(&text, &path->shard))
        return false;
    if (path->wire_version != PEER_WIRE_VERSION)
        return true;
    for (; path->kind < SHARD_REQUEST_COUNT; path->kind++) {
        if (g_str_equal(text, request_names[path->kind]))
            return true;
    }
    return false;
}

bool peer_is_admitted(const Shard *shard, const char *authorization)
{
    return authorization && g_str_has_prefix(authorization, BEARER) &&
           secret_matches(shard->owner.question, authorization + strlen(BEARER));
}

void peer_answer(Shard *shard, const PeerPath *path, Slice request, Buffer *reply)
{
    buffer_append(reply, shard->owner.answer, OWNER_SECRET_LENGTH);
    BUFFER_PUSH(reply, uint8_t, 0);
    g_autoptr(GError) error = NULL;
    if (path->wire_version != PEER_WIRE_VERSION)
        fail_other_version(PEER_WIRE_VERSION, path->wire_version, &error);
    else if (shard_serve(shard, path->kind, request, reply, &error))
        return;
    reply->length = OWNER_SECRET_LENGTH;
    BUFFER_PUSH(reply, uint8_t, (uint8_t)(error->code + 1));
    buffer_append(reply, error->message, strlen(error->message));
}
