/* The reply of a shard's owner. The first byte chooses what a cluster asks, and a server in this
 * process answers every request with the rest. The call succeeds, or fails with a known code. */
#include "base/error.h"
#include "cluster/positions.h"
#include "cluster/shard_requests.h"
#include "cluster/state.h"
#include "cluster/wire.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/fuzz/samples.h"

#include <arpa/inet.h>
#include <microhttpd.h>

#define ANSWER_SECRET "0123456789abcdef0123456789abcdef"

enum {
    SHARDS = 2 /* so that replies are added up */
};

static Slice reply;

static enum MHD_Result send_reply(G_GNUC_UNUSED void *context, struct MHD_Connection *connection,
                                  G_GNUC_UNUSED const char *path, G_GNUC_UNUSED const char *method,
                                  G_GNUC_UNUSED const char *version, G_GNUC_UNUSED const char *body,
                                  size_t *body_size, void **request)
{
    if (!*request || *body_size) {
        *request = connection;
        *body_size = 0;
        return MHD_YES;
    }
    struct MHD_Response *response =
        MHD_create_response_from_buffer(reply.length, (void *)reply.data, MHD_RESPMEM_MUST_COPY);
    enum MHD_Result queued = MHD_queue_response(connection, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    return queued;
}

/* Returns its URL. It runs until the process ends. */
static char *start_server(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct MHD_Daemon *server =
        MHD_start_daemon(MHD_USE_INTERNAL_POLLING_THREAD, 0, NULL, NULL, send_reply, NULL,
                         MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_END);
    g_assert(server);
    return g_strdup_printf("http://127.0.0.1:%u",
                           MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port);
}

static void add_seed(char **arguments, Shard *shard, ShardRequestKind kind, Buffer *request)
{
    g_auto(Buffer) answer = {0};
    g_auto(Buffer) seed = {0};
    peer_answer(shard, &(PeerPath){.wire_version = PEER_WIRE_VERSION, .kind = kind},
                fuzz_contents(request), &answer);
    BUFFER_PUSH(&seed, uint8_t, (uint8_t)kind);
    buffer_append(&seed, answer.data, answer.length);
    fuzz_add_seed(arguments, fuzz_contents(&seed));
    request->length = 0;
}

/* The seeds are a real shard's replies. Its files stay, since its listing names them. */
static void add_seeds(char **arguments, const char *directory)
{
    WindowConfig config = {.directory = directory, .threads = 1, .one_shot = true};
    Shard *shard = shard_open(&config, CORPUS_STORIES, NULL, NULL);
    g_strlcpy(shard->owner.answer, ANSWER_SECRET, sizeof shard->owner.answer);
    g_auto(Buffer) request = {0};
    samples_add_delivery(&request);
    add_seed(arguments, shard, SHARD_REQUEST_DELIVER, &request);
    wire_write_maintenance(&(MaintenanceRequest){.kind = MAINTENANCE_COMPACT}, &request);
    add_seed(arguments, shard, SHARD_REQUEST_MAINTAIN, &request);
    HeldPins *pins = held_pins_new();
    held_pins_write(pins, &request);
    pin_name_write((PinName){0}, &request);
    add_seed(arguments, shard, SHARD_REQUEST_OUTLINE, &request);
    held_pins_free(pins);
    /* An empty delivery or maintenance request is malformed, so its reply is a failure. */
    for (ShardRequestKind kind = 0; kind < SHARD_REQUEST_COUNT; kind++)
        add_seed(arguments, shard, kind, &request);
    g_assert(shard_close(shard, NULL));
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, char ***arguments)
{
    ClusterMetadata metadata = {.shards = SHARDS, .corpus = CORPUS_STORIES, .group = "tidings"};
    g_assert(cluster_metadata_settle(fuzz_directory(), &metadata, NULL));
    g_autofree char *url = start_server();
    g_auto(ShardOwner) owner = shard_owner_new(UINT32_MAX, url);
    g_strlcpy(owner.answer, ANSWER_SECRET, sizeof owner.answer);
    for (unsigned i = 0; i < SHARDS; i++) {
        g_autofree char *directory = cluster_metadata_shard_path(fuzz_directory(), i);
        add_seeds(*arguments, directory);
        g_assert(shard_owner_write(directory, &owner, NULL));
    }
    return 0;
}

static bool list(Cluster *cluster, GError **error)
{
    g_autoptr(Snapshot) sharded = cluster_snapshot(cluster, error);
    g_autoptr(Snapshot) snapshot = sharded ? snapshot_fetch(sharded, error) : NULL;
    G_GNUC_UNUSED g_auto(ClusterSummary) summary = cluster_summary(cluster);
    return snapshot != NULL;
}

static bool deliver(Cluster *cluster, GError **error)
{
    g_auto(ShardBatches) batches = shard_batches_new(SHARDS);
    for (unsigned i = 0; i < SHARDS; i++)
        samples_add_entries(&batches.shards[i]);
    return shards_deliver(cluster, &batches, NULL, &(WindowCounts){0}, error);
}

static bool read_positions(Cluster *cluster, GError **error)
{
    json_auto_t *shards = shards_read_positions(cluster, error);
    if (shards)
        json_decref(positions_agreed(shards));
    return shards != NULL;
}

static bool ask(Cluster *cluster, ShardRequestKind kind, GError **error)
{
    switch (kind) {
    case SHARD_REQUEST_OUTLINE:
    case SHARD_REQUEST_LIST:
        return list(cluster, error);
    case SHARD_REQUEST_DELIVER:
        return deliver(cluster, error);
    case SHARD_REQUEST_POSITIONS:
        return read_positions(cluster, error);
    case SHARD_REQUEST_MAINTAIN:
        return cluster_maintain(cluster, &(MaintenanceRequest){.kind = MAINTENANCE_COMPACT},
                                &(MaintenanceReport){0}, error);
    default:
        cluster_is_stopped(cluster);
        return true;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    reply = fuzz_input(data, size);
    ShardRequestKind kind = fuzz_choose(&reply, SHARD_REQUEST_COUNT);
    Cluster *cluster = cluster_open(fuzz_directory(), &(WindowConfig){0}, NULL);
    atomic_store(&cluster->stopping, true); /* so that no request is tried again */
    g_autoptr(GError) error = NULL;
    bool done = ask(cluster, kind, &error);
    g_assert(done ? !error : error->code <= ERROR_UNAVAILABLE);
    g_assert(cluster_close(cluster, NULL));
    return 0;
}
