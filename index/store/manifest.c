#include "index/store/manifest.h"

#include "base/error.h"
#include "index/segment/format.h"
#include "index/store/disk.h"
#include "index/store/envelope.h"
#include "index/store/limits.h"

#include <inttypes.h>

#define MANIFEST_KIND "manifest"

enum {
    DECIMAL = 10,
    SUMMARY_SIZE = 64,
};

typedef struct {
    uint64_t number;
    uint64_t epoch;
    uint32_t corpus;
    uint32_t entries;
} ManifestHeader;

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "structures are stored as they lie in memory");
_Static_assert(sizeof(SegmentSummary) == SUMMARY_SIZE, "the format has no padding");

static void clear_entry(void *entry)
{
    g_bytes_unref(((ManifestEntry *)entry)->deletions);
}

Manifest *manifest_new(void)
{
    Manifest *manifest = g_new0(Manifest, 1);
    manifest->entries = g_array_new(false, false, sizeof(ManifestEntry));
    g_array_set_clear_func(manifest->entries, clear_entry);
    manifest->positions = json_object();
    manifest->reject_counts = json_object();
    return manifest;
}

Manifest *manifest_copy(const Manifest *manifest)
{
    g_autoptr(GBytes) contents = manifest_encode(manifest);
    return manifest_decode(slice_of_bytes(contents));
}

void manifest_free(Manifest *manifest)
{
    if (!manifest)
        return;
    g_array_unref(manifest->entries);
    json_decref(manifest->positions);
    json_decref(manifest->reject_counts);
    g_free(manifest);
}

static void put_blob(Buffer *out, Slice blob)
{
    uint32_t length = (uint32_t)blob.length;
    buffer_append(out, &length, sizeof length);
    buffer_append(out, blob.data, blob.length);
}

static void put_object(Buffer *out, const json_t *object)
{
    char *text = json_dumps(object, JSON_COMPACT);
    put_blob(out, slice_of(text));
    free(text);
}

GBytes *manifest_encode(const Manifest *manifest)
{
    g_auto(Buffer) out = {0};
    ManifestHeader header = {manifest->number, manifest->epoch, manifest->corpus,
                             manifest->entries->len};
    buffer_append(&out, &header, sizeof header);
    put_object(&out, manifest->positions);
    put_object(&out, manifest->reject_counts);
    for (size_t i = 0; i < manifest->entries->len; i++) {
        const ManifestEntry *entry = manifest_entry(manifest, i);
        buffer_append(&out, &entry->summary, sizeof entry->summary);
        put_blob(&out, entry->deletions ? slice_of_bytes(entry->deletions) : (Slice){0});
    }
    return g_bytes_new(out.data, out.length);
}

static bool take(Slice *rest, void *value, size_t size)
{
    if (rest->length < size)
        return false;
    memcpy(value, rest->data, size);
    *rest = (Slice){rest->data + size, rest->length - size};
    return true;
}

static bool take_blob(Slice *rest, Slice *blob)
{
    uint32_t length;
    if (!take(rest, &length, sizeof length) || rest->length < length)
        return false;
    *blob = (Slice){rest->data, length};
    *rest = (Slice){rest->data + length, rest->length - length};
    return true;
}

static bool take_object(Slice *rest, json_t **object)
{
    Slice text;
    if (!take_blob(rest, &text))
        return false;
    json_decref(*object);
    *object = json_loadb(text.data, text.length, JSON_ALLOW_NUL, NULL);
    return json_is_object(*object);
}

static bool summary_is_sane(const SegmentSummary *summary)
{
    int64_t month = summary->file.month;
    return summary->file.epoch > 0 && summary->live <= summary->stories &&
           month == layout_month_of(month) && month <= summary->first_time &&
           summary->first_time <= summary->last_time &&
           summary->last_time < format_month_of(month).end;
}

static bool take_entry(Slice *rest, GArray *entries)
{
    ManifestEntry entry;
    Slice deletions;
    if (!take(rest, &entry.summary, sizeof entry.summary) || !take_blob(rest, &deletions) ||
        !summary_is_sane(&entry.summary))
        return false;
    entry.deletions = deletions.length ? g_bytes_new(deletions.data, deletions.length) : NULL;
    g_array_append_val(entries, entry);
    return true;
}

Manifest *manifest_decode(Slice contents)
{
    g_autoptr(Manifest) manifest = manifest_new();
    ManifestHeader header;
    if (!take(&contents, &header, sizeof header) || header.corpus > CORPUS_NGRAMS ||
        !take_object(&contents, &manifest->positions) ||
        !take_object(&contents, &manifest->reject_counts))
        return NULL;
    manifest->number = header.number;
    manifest->epoch = header.epoch;
    manifest->corpus = header.corpus;
    for (uint32_t i = 0; i < header.entries; i++) {
        if (!take_entry(&contents, manifest->entries))
            return NULL;
    }
    return contents.length == 0 ? g_steal_pointer(&manifest) : NULL;
}

char *manifest_path(const char *directory, uint64_t number)
{
    return g_strdup_printf("%s/" MANIFEST_FOLDER "/%010" PRIu64, directory, number);
}

uint64_t manifest_number_of(const char *name)
{
    guint64 number;
    return g_ascii_string_to_unsigned(name, DECIMAL, 1, INT64_MAX, &number, NULL) ? number : 0;
}

bool manifest_newest_number(const char *directory, uint64_t *number, GError **error)
{
    g_autofree char *folder = g_build_filename(directory, MANIFEST_FOLDER, NULL);
    g_autoptr(GPtrArray) names = disk_list(folder, error);
    *number = 0;
    for (size_t i = 0; names && i < names->len; i++)
        *number = MAX(*number, manifest_number_of(names->pdata[i]));
    return names != NULL;
}

bool manifest_is_stale(const char *directory, uint64_t number)
{
    uint64_t newest;
    return manifest_newest_number(directory, &newest, NULL) && newest > number;
}

/* An owner commits before it writes a segment, so segments without a manifest mean loss. */
static void explain_absence(const char *directory, GError **error)
{
    g_autoptr(GArray) files = layout_list_segments(directory, error);
    if (files && files->len)
        g_set_error(error, TIDINGS_ERROR, ERROR_DAMAGED,
                    "%s/" MANIFEST_FOLDER " holds no manifest, though there are segments; "
                    "`tidings check --repair` rebuilds it",
                    directory);
    else if (files)
        g_set_error(error, TIDINGS_ERROR, ERROR_NOT_FOUND, "there is no data in %s", directory);
}

static Manifest *read_numbered(const char *directory, uint64_t number, GError **error)
{
    if (number == 0) {
        explain_absence(directory, error);
        return NULL;
    }
    g_autofree char *path = manifest_path(directory, number);
    g_autoptr(GBytes) contents = envelope_read(path, MANIFEST_KIND, error);
    if (!contents)
        return NULL;
    g_autoptr(Manifest) manifest = manifest_decode(slice_of_bytes(contents));
    if (!manifest || manifest->number != number) {
        report_damage(path, "it is not the manifest of that number", error);
        return NULL;
    }
    return g_steal_pointer(&manifest);
}

Manifest *manifest_load(const char *directory, GError **error)
{
    for (int races = 0;; races++) {
        uint64_t number;
        if (!manifest_newest_number(directory, &number, error))
            return NULL;
        Manifest *manifest = read_numbered(directory, number, error);
        if (manifest || races == LIMIT_MANIFEST_RACES || !manifest_is_stale(directory, number))
            return manifest;
        g_clear_error(error);
    }
}

bool manifest_create(const char *directory, const Manifest *manifest, GError **error)
{
    g_autoptr(GBytes) contents = manifest_encode(manifest);
    g_autoptr(GBytes) file = envelope_seal(MANIFEST_KIND, FORMAT_VERSION, slice_of_bytes(contents));
    g_autofree char *folder = g_build_filename(directory, MANIFEST_FOLDER, NULL);
    g_autofree char *temporary = disk_write_temporary(folder, slice_of_bytes(file), error);
    if (!temporary)
        return false;
    g_autofree char *path = manifest_path(directory, manifest->number);
    bool linked = disk_link(temporary, path, error);
    disk_remove(temporary);
    return linked && disk_sync_folder(folder, error);
}
