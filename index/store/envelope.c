#include "index/store/envelope.h"

#include "base/error.h"
#include "index/store/disk.h"

#include <inttypes.h>
#include <xxhash.h>

enum {
    FIRST_LINE_MAX = 64,
    DECIMAL = 10,
};

/* The version seeds the checksum, so that damage to it does not pass for a newer format. */
static char *first_line(const char *kind, unsigned version, Slice contents)
{
    uint64_t checksum = XXH3_64bits_withSeed(contents.data, contents.length, version);
    return g_strdup_printf("tidings %s %u %016" PRIx64 "\n", kind, version, checksum);
}

GBytes *envelope_seal(const char *kind, unsigned version, Slice contents)
{
    g_autofree char *line = first_line(kind, version, contents);
    GString *file = g_string_new(line);
    g_string_append_len(file, contents.data, (gssize)contents.length);
    return g_string_free_to_bytes(file);
}

bool report_damage(const char *path, const char *problem, GError **error)
{
    g_set_error(error, TIDINGS_ERROR, ERROR_DAMAGED,
                "%s is damaged: %s; `tidings check --repair` sets it aside", path, problem);
    return false;
}

static bool split_and_verify(Slice file, const char *kind, unsigned *version, Slice *contents)
{
    const char *end = memchr(file.data, '\n', MIN(file.length, FIRST_LINE_MAX));
    if (!end)
        return false;
    size_t length = (size_t)(end + 1 - file.data);
    g_autofree char *line = g_strndup(file.data, length);
    *version = (unsigned)g_ascii_strtoull(line + strcspn(line, "0123456789"), NULL, DECIMAL);
    *contents = (Slice){end + 1, file.length - length};
    g_autofree char *expected = first_line(kind, *version, *contents);
    return slice_equal(slice_of(expected), (Slice){file.data, length});
}

GBytes *envelope_read(const char *path, const char *kind, GError **error)
{
    g_autoptr(GBytes) file = disk_map(path, error);
    if (!file)
        return NULL;
    unsigned version = 0;
    Slice contents;
    if (!split_and_verify(slice_of_bytes(file), kind, &version, &contents)) {
        report_damage(path, "its checksum is wrong", error);
        return NULL;
    }
    if (version > FORMAT_VERSION) {
        g_set_error(error, TIDINGS_ERROR, ERROR_FAILED,
                    "%s has format version %u, and this build reads only up to version %d: "
                    "use a newer Tidings",
                    path, version, FORMAT_VERSION);
        return NULL;
    }
    return g_bytes_new(contents.data, contents.length);
}
