/* A request to a shard's owner. Its first line is the path, and the rest the body. Whatever it
 * holds, the shard stays healthy, closes cleanly, and leaves files that pass a check. */
#include "cluster/peer.h"
#include "cluster/wire.h"
#include "index/store/check.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/fuzz/samples.h"
#include "tests/support/stores.h"

enum {
    PINNED_VERSION = 1,
    ZEROS_IN_SEED = 11, /* as many as a request for arrivals has after its version */
};

static void add_seed(char **arguments, const char *name, Buffer *request)
{
    g_autofree char *path = g_strdup_printf(PEER_PREFIX "%d/0/%s", PEER_WIRE_VERSION, name);
    g_assert(peer_read_path(path, &(PeerPath){0}));
    g_autoptr(GString) seed = g_string_append_c(g_string_new(path), '\n');
    g_string_append_len(seed, request->data, (gssize)request->length);
    fuzz_add_seed(arguments, (Slice){seed->str, seed->len});
    request->length = 0;
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, char ***arguments)
{
    g_auto(Buffer) request = {0};
    add_seed(*arguments, "ping", &request);
    add_seed(*arguments, "positions", &request);
    HeldPins *pins = held_pins_new();
    PinName pin = held_pins_add(pins);
    held_pins_write(pins, &request);
    pin_name_write(pin, &request);
    add_seed(*arguments, "outline", &request);
    held_pins_free(pins);
    for (const char *const *name = (const char *const[]){"list", "query", "arrivals", NULL}; *name;
         name++) {
        pin_name_write(pin, &request);
        bytes_put_key(&request, PINNED_VERSION);
        for (int i = 0; i < ZEROS_IN_SEED; i++)
            bytes_put_number(&request, 0);
        add_seed(*arguments, *name, &request);
    }
    samples_add_delivery(&request);
    add_seed(*arguments, "deliver", &request);
    for (MaintenanceKind kind = MAINTENANCE_COMPACT; kind <= MAINTENANCE_REMOVE; kind++) {
        MaintenanceRequest maintenance = {
            kind, time_of(NOVEMBER), "/backup", {"oil", "source:*", TIME_RANGE_ALL, true}};
        wire_write_maintenance(&maintenance, &request);
        add_seed(*arguments, "maintain", &request);
    }
    return 0;
}

/* Copies a request. A backup is pointed into the fuzzer's own directory. */
static void confine(ShardRequestKind kind, Slice request, Buffer *confined)
{
    MaintenanceRequest maintenance;
    if (kind != SHARD_REQUEST_MAINTAIN || !wire_read_maintenance(request, &maintenance, NULL)) {
        buffer_append(confined, request.data, request.length);
        return;
    }
    g_autofree char *target = g_build_filename(fuzz_directory(), "backup", NULL);
    maintenance.target = target;
    wire_write_maintenance(&maintenance, confined);
}

static void answer(Shard *shard, PeerPath path, const Buffer *request)
{
    /* An exact copy, so that the sanitizer sees a read past its end. */
    g_autofree char *bytes = g_memdup2(request->data, request->length);
    g_auto(Buffer) reply = {0};
    peer_answer(shard, &path, (Slice){bytes ? bytes : "", request->length}, &reply);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Slice input = fuzz_input(data, size);
    const char *line_end = memchr(input.data, '\n', input.length);
    Slice line;
    if (!line_end || !slice_take(&input, (size_t)(line_end + 1 - input.data), &line))
        return 0;
    g_autofree char *text = g_strndup(line.data, line.length - 1);
    PeerPath path = {0};
    if (!peer_read_path(text, &path))
        return 0;

    g_auto(Buffer) request = {0};
    g_auto(Buffer) delivery = {0};
    confine(path.kind, input, &request);
    samples_add_delivery(&delivery);

    g_autofree char *directory = g_build_filename(fuzz_directory(), "shard", NULL);
    WindowConfig config = {.directory = directory, .threads = 1, .one_shot = true};
    Shard *shard = shard_open(&config, CORPUS_STORIES, NULL, NULL);
    g_assert(shard);
    answer(shard, (PeerPath){PEER_WIRE_VERSION, 0, SHARD_REQUEST_DELIVER}, &delivery);
    Snapshot *pinned = store_snapshot(window_store(shard->window));
    shard_pins_add(shard->pins, (PinName){1, 1}, PINNED_VERSION, pinned);
    snapshot_unref(pinned);
    answer(shard, path, &request);

    g_autoptr(GError) error = NULL;
    shard_close(shard, &error);
    g_assert_no_error(error);
    g_autoptr(CheckReport) report = store_check(directory, &error);
    g_assert_no_error(error);
    g_assert(report->damage->len == 0);
    fuzz_empty_directory();
    return 0;
}
