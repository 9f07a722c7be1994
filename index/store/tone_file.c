#include "index/store/tone_file.h"

#include "index/store/disk.h"
#include "index/store/layout.h"

#define SEGMENT_SUFFIX ".segment"
#define TONE_SUFFIX ".tone"

static char *replace_suffix(const char *path, const char *old, const char *new)
{
    if (!g_str_has_suffix(path, old))
        return NULL;
    return g_strdup_printf("%.*s%s", (int)(strlen(path) - strlen(old)), path, new);
}

char *tone_file_path(const char *segment_name)
{
    return replace_suffix(segment_name, SEGMENT_SUFFIX, TONE_SUFFIX);
}

bool tone_file_read(const char *segment_path, ToneTable *table, ToneTableKey *key)
{
    g_autofree char *path = tone_file_path(segment_path);
    g_autoptr(GBytes) file = path ? disk_read(path) : NULL;
    return file && tone_table_decode(table, slice_of_bytes(file), key);
}

bool tone_file_write(const char *segment_path, GBytes *contents)
{
    g_autofree char *path = tone_file_path(segment_path);
    if (!disk_replace_unsynced(path, slice_of_bytes(contents)))
        return false;
    /* Whoever deletes the segment deletes this file afterwards, so one of the two sees the other.
     */
    if (disk_size(segment_path) == 0)
        disk_remove(path);
    return true;
}

void tone_file_remove(const char *segment_path)
{
    g_autofree char *path = tone_file_path(segment_path);
    if (path && disk_modified(path))
        disk_remove(path);
}

static void sweep_month(const char *folder)
{
    g_autoptr(GPtrArray) names = disk_list(folder, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        g_autofree char *segment = replace_suffix(path, TONE_SUFFIX, SEGMENT_SUFFIX);
        if (g_str_has_prefix(names->pdata[i], DISK_DRAFT_PREFIX) ||
            (segment && g_ascii_isdigit(*(char *)names->pdata[i]) && disk_size(segment) == 0))
            disk_remove(path);
    }
}

void tone_files_sweep(const char *directory)
{
    g_autoptr(GPtrArray) names = disk_list(directory, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *folder = g_build_filename(directory, names->pdata[i], NULL);
        if (layout_is_month(names->pdata[i]))
            sweep_month(folder);
    }
}
