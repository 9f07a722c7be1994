/* Implements segment_for_queries. A copy is never evicted, so queries need not pin it, and no
 * segment is rebuilt twice. Memory is bounded by mapping later copies from temporary files. */
#include "base/error.h"
#include "base/threads.h"
#include "index/limits.h"
#include "index/segment/rebuild.h"
#include "index/segment/sections.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* Unlike /tmp, it is on a disk. */
#define DEFAULT_TEMPORARY_FOLDER "/var/tmp"

size_t rebuilt_memory_limit = LIMIT_REBUILT_BYTES;

static atomic_size_t bytes_in_memory;

/* Rebuilds start in the order in which they were asked for, so that a query about all of history
 * cannot starve one about a day. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t asked;
    uint64_t finished;
} turns = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void wait_for_turn(void)
{
    LOCK_GUARD(&turns.lock);
    uint64_t ticket = turns.asked++;
    if (ticket == 0)
        g_message("queries are slower on stories that an older release indexed, until a running "
                  "monitor or `tidings compact` has upgraded them");
    while (ticket >= turns.finished + LIMIT_CONCURRENT_REBUILDS)
        pthread_cond_wait(&turns.changed, &turns.lock);
}

static void end_turn(void)
{
    pthread_mutex_lock(&turns.lock);
    turns.finished++;
    broadcast_and_unlock(&turns.changed, &turns.lock);
}

/* The file has no name once it is open, so it goes with the map, even after a crash. Returns NULL,
 * with errno set, on failure. */
static GBytes *map_temporary_copy(const char *folder, Slice contents)
{
    g_autofree char *path = g_build_filename(folder, ".tidings-XXXXXX", NULL);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    FILE *file = fdopen(descriptor, "w");
    if (!file) {
        close(descriptor);
        return NULL;
    }
    bool written = fwrite(contents.data, contents.length, 1, file) == 1 && fflush(file) == 0;
    g_autoptr(GMappedFile) map =
        written ? g_mapped_file_new_from_fd(descriptor, false, NULL) : NULL;
    int cause = errno;
    fclose(file);
    errno = cause;
    return map ? g_mapped_file_get_bytes(map) : NULL;
}

static void release_memory(void *bytes)
{
    atomic_fetch_sub(&bytes_in_memory, g_bytes_get_size(bytes));
    g_bytes_unref(bytes);
}

/* The same bytes, in memory if they are within the limit, and otherwise in a temporary file.
 * `path` is that of the outdated segment. */
static GBytes *keep_bytes(GBytes *bytes, const char *path, GError **error)
{
    Slice contents = {g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
    size_t total = atomic_fetch_add(&bytes_in_memory, contents.length) + contents.length;
    if (total <= rebuilt_memory_limit)
        return g_bytes_new_with_free_func(contents.data, contents.length, release_memory,
                                          g_bytes_ref(bytes));
    atomic_fetch_sub(&bytes_in_memory, contents.length);
    const char *folder = g_getenv("TMPDIR") ?: DEFAULT_TEMPORARY_FOLDER;
    GBytes *mapped = map_temporary_copy(folder, contents);
    int cause = errno;
    /* In a read-only container, the data directory is the only place with room. */
    g_autofree char *own_folder = g_path_get_dirname(path);
    mapped = mapped ?: map_temporary_copy(own_folder, contents);
    if (!mapped)
        g_set_error(error, TIDINGS_ERROR, ERROR_FAILED,
                    "cannot write the rebuilt copy of %s in %s: %s; set TMPDIR to a folder with "
                    "space, or upgrade the "
                    "data with `tidings compact`",
                    path, folder, g_strerror(cause));
    return mapped;
}

static GPtrArray *make_copies(const Segment *segment, GError **error)
{
    g_autoptr(GPtrArray) rebuilt = segment_rebuild(segment, error);
    if (!rebuilt)
        return NULL;
    g_autofree char *name = g_strconcat("the rebuilt copy of ", segment_name(segment), NULL);
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func((GDestroyNotify)segment_unref);
    for (size_t i = 0; i < rebuilt->len; i++) {
        g_autoptr(GBytes) bytes =
            keep_bytes(segment_bytes(rebuilt->pdata[i]), segment_name(segment), error);
        Segment *copy = bytes ? segment_open(bytes, name, error) : NULL;
        if (!copy)
            return NULL;
        g_ptr_array_add(copies, copy);
    }
    return g_steal_pointer(&copies);
}

static const GPtrArray *copies_of(Segment *segment, GError **error)
{
    LOCK_GUARD(&segment->rebuilding);
    if (!segment->rebuilt) {
        wait_for_turn();
        segment->rebuilt = make_copies(segment, error);
        end_turn();
    }
    return segment->rebuilt;
}

const Segment *segment_for_queries(const Segment *segment, GError **error)
{
    if (G_LIKELY(!segment_is_outdated(segment)))
        return segment;
    const GPtrArray *copies = copies_of((Segment *)segment, error);
    if (copies && copies->len > 1)
        g_set_error(error, TIDINGS_ERROR, ERROR_UNAVAILABLE,
                    "%s has too many different words for this release to read it in one piece; "
                    "a running monitor or `tidings compact` splits it",
                    segment_name(segment));
    return copies && copies->len == 1 ? copies->pdata[0] : NULL;
}
