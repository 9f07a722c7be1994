#include "consumer/poll/state.h"

#include "base/error.h"
#include "index/store/disk.h"

#include <jansson.h>

#define KIND "tidings feed state 1"

void poll_state_init(PollState *state, const GPtrArray *feeds, uint64_t fingerprint)
{
    *state = (PollState){feeds, fingerprint, g_new0(FeedState, feeds->len)};
    for (guint i = 0; i < feeds->len; i++)
        state->of_feed[i].seen = seen_new();
}

void poll_state_clear(PollState *state)
{
    for (guint i = 0; i < state->feeds->len; i++) {
        validators_clear(&state->of_feed[i].validators);
        g_array_unref(state->of_feed[i].seen);
    }
    g_free(state->of_feed);
}

static char *key_of(const Subscription *feed)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, feed->url.text, -1);
}

static const char *text_at(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static int64_t number_at(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

/* Under other options a feed must be read again, so no 304 is asked for. */
static void read_feed(FeedState *feed, const json_t *saved, bool has_same_options)
{
    if (has_same_options)
        feed->validators = (Validators){g_strdup(text_at(saved, "etag")),
                                        g_strdup(text_at(saved, "last_modified"))};
    feed->body_hash = (uint64_t)number_at(saved, "body_hash");
    feed->fetched_whole = number_at(saved, "fetched_whole");
    feed->last_success = number_at(saved, "last_success");
    feed->not_before = number_at(saved, "not_before");
    g_array_unref(feed->seen);
    feed->seen = seen_decode(text_at(saved, "seen") ?: "");
}

bool poll_state_load(PollState *state, const char *path, GError **error)
{
    if (disk_size(path) == 0)
        return true;
    g_autoptr(GBytes) bytes = disk_map(path, error);
    if (!bytes)
        return false;
    Slice text = slice_of_bytes(bytes);
    json_auto_t *root = json_loadb(text.data, text.length, 0, NULL);
    if (g_strcmp0(text_at(root, "kind"), KIND) != 0)
        return FAIL(
            error, ERROR_DAMAGED,
            "%s is damaged, or is not the state of a poller; without it, every feed is read anew",
            path);
    bool has_same_options = (uint64_t)number_at(root, "options") == state->fingerprint;
    for (guint i = 0; i < state->feeds->len; i++) {
        g_autofree char *key = key_of(state->feeds->pdata[i]);
        read_feed(&state->of_feed[i], json_object_get(json_object_get(root, "feeds"), key),
                  has_same_options);
    }
    return true;
}

static json_t *write_feed(const FeedState *feed)
{
    g_autofree char *seen = seen_encode(feed->seen);
    return json_pack("{ss* ss* sI sI sI sI ss}", "etag", feed->validators.etag, "last_modified",
                     feed->validators.last_modified, "body_hash", (json_int_t)feed->body_hash,
                     "fetched_whole", (json_int_t)feed->fetched_whole, "last_success",
                     (json_int_t)feed->last_success, "not_before", (json_int_t)feed->not_before,
                     "seen", seen);
}

bool poll_state_save(const PollState *state, const char *path, GError **error)
{
    json_t *feeds = json_object();
    json_auto_t *root = json_pack("{ss sI so}", "kind", KIND, "options",
                                  (json_int_t)state->fingerprint, "feeds", feeds);
    for (guint i = 0; i < state->feeds->len; i++) {
        g_autofree char *key = key_of(state->feeds->pdata[i]);
        json_object_set_new(feeds, key, write_feed(&state->of_feed[i]));
    }
    g_autofree char *text = json_dumps(root, JSON_COMPACT);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return disk_replace(folder, name, slice_of(text), error);
}
