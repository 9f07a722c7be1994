#include "index/store/rejected_files.h"

#include "base/error.h"
#include "base/scan.h"
#include "index/store/disk.h"
#include "index/store/limits.h"

#include <inttypes.h>

#define NAME_START "%010" PRIu64 "-from"

enum {
    DECIMAL = 10
};

void rejected_files_clear(RejectedFiles *files)
{
    g_free(files->newest_name);
    buffer_clear(&files->newest_lines);
    *files = (RejectedFiles){0};
}

/* The names of the files that Tidings wrote, oldest first. */
static GPtrArray *list_files(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = disk_list(folder, error);
    if (!names)
        return NULL;
    g_autoptr(GRegex) pattern =
        g_regex_new("^\\d{10,}-(from)?\\d{10,}\\.jsonl$", G_REGEX_RAW, 0, NULL);
    GPtrArray *own = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < names->len; i++) {
        if (g_regex_match(pattern, names->pdata[i], 0, NULL))
            g_ptr_array_add(own, g_steal_pointer(&names->pdata[i]));
    }
    return own;
}

static size_t counted_size(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    size_t size = disk_size(path);
    return MAX(size, LIMIT_REJECTED_FILE_FLOOR);
}

/* The folder is measured again before anything is deleted, since the user may have emptied it. */
static bool make_room(RejectedFiles *files, const char *folder, size_t needed, GError **error)
{
    if (files->folder_bytes && files->folder_bytes + needed <= LIMIT_REJECTED_BYTES)
        return true;
    g_autoptr(GPtrArray) names = list_files(folder, error);
    if (!names)
        return false;
    files->folder_bytes = 0;
    for (size_t i = 0; i < names->len; i++)
        files->folder_bytes += counted_size(folder, names->pdata[i]);
    if (files->folder_bytes + needed <= LIMIT_REJECTED_BYTES)
        return true;
    size_t deleted = 0;
    for (; deleted < names->len && files->folder_bytes + needed > LIMIT_REJECTED_BYTES_KEPT;
         deleted++) {
        size_t size = counted_size(folder, names->pdata[deleted]);
        files->folder_bytes -= MIN(size, files->folder_bytes);
        g_autofree char *path = g_build_filename(folder, names->pdata[deleted], NULL);
        disk_remove(path);
    }
    if (deleted)
        g_warning("%s is full: deleted its %zu oldest files", folder, deleted);
    return true;
}

/* A file that the user has edited, moved or deleted is not written again. */
static bool may_extend_newest(const RejectedFiles *files, const char *folder)
{
    if (!files->newest_name)
        return false;
    g_autofree char *path = g_build_filename(folder, files->newest_name, NULL);
    return disk_size(path) == files->newest_lines.length;
}

/* The file is replaced and not appended to. So a crash leaves no torn line, and a replay of the
 * folder never reads its own rejects. */
bool rejected_files_add(RejectedFiles *files, const char *directory, uint64_t epoch,
                        const Rejects *rejects, uint64_t total, GError **error)
{
    g_autofree char *folder = g_build_filename(directory, REJECTED_FOLDER, NULL);
    size_t growth = MAX(rejects->lines.length, LIMIT_REJECTED_FILE_FLOOR);
    if (!make_room(files, folder, growth, error))
        return false;
    Buffer *lines = &files->newest_lines;
    if (may_extend_newest(files, folder)) {
        growth = rejects->lines.length;
    } else {
        g_free(files->newest_name);
        files->newest_name = g_strdup_printf(NAME_START "%012" PRIu64 ".jsonl", epoch,
                                             total - reject_counts_total(rejects->counts));
        lines->length = 0;
    }
    buffer_append(lines, rejects->lines.data, rejects->lines.length);
    if (!disk_replace(folder, files->newest_name, (Slice){lines->data, lines->length}, error)) {
        lines->length -= rejects->lines.length;
        return false;
    }
    files->folder_bytes += growth;
    if (lines->length >= LIMIT_REJECTED_FILE_BYTES) {
        g_clear_pointer(&files->newest_name, g_free);
        buffer_clear(lines);
    }
    return true;
}

/* The start of `text`, up to the reject that follows its first `count`, which is not 0. */
static Slice first_rejects_of(Slice text, uint64_t count)
{
    const Slice start = slice_of("\n" REJECTED_LINE_START);
    const char *end = text.data;
    for (; count > 0; count--) {
        const char *next = memmem(end, (size_t)(slice_end(text) - end), start.data, start.length);
        if (!next)
            return text;
        end = next + 1;
    }
    return slice_between(text.data, end);
}

static bool keep_first_rejects(const char *folder, const char *name, uint64_t count, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) bytes = disk_map(path, &failure);
    if (bytes) {
        Slice kept = first_rejects_of(slice_of_bytes(bytes), count);
        if (kept.length < g_bytes_get_size(bytes))
            disk_replace(folder, name, kept, &failure);
    }
    /* A line that is there twice must not keep `prune` from opening a full disk. */
    if (!failure || failure->code == ERROR_DISK_FULL)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* Returns the latest epoch up to `limit` that has a file, or 0. */
static uint64_t latest_epoch(const GPtrArray *names, uint64_t limit)
{
    for (size_t i = names ? names->len : 0; i-- > 0;) {
        uint64_t epoch = g_ascii_strtoull(names->pdata[i], NULL, DECIMAL);
        if (epoch <= limit)
            return epoch;
    }
    return 0;
}

bool rejected_files_roll_back(const char *directory, uint64_t epoch, uint64_t committed,
                              GError **error)
{
    g_autofree char *folder = g_build_filename(directory, REJECTED_FOLDER, NULL);
    g_autoptr(GPtrArray) names = list_files(folder, error);
    g_autofree char *start = g_strdup_printf(NAME_START, latest_epoch(names, epoch));
    for (size_t i = names ? names->len : 0; i-- > 0;) {
        const char *name = names->pdata[i];
        if (!g_str_has_prefix(name, start))
            continue;
        uint64_t first = g_ascii_strtoull(name + strlen(start), NULL, DECIMAL);
        if (first < committed)
            return keep_first_rejects(folder, name, committed - first, error);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        disk_remove(path);
    }
    return names != NULL;
}
