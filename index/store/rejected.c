#include "index/store/rejected.h"

#include "index/store/disk.h"
#include "index/store/limits.h"

#include <inttypes.h>

#define FILE_SUFFIX ".jsonl"

static void add_count(json_t *counts, const char *kind, json_int_t count)
{
    json_int_t before = json_integer_value(json_object_get(counts, kind));
    json_object_set_new(counts, kind, json_integer(before + count));
}

static json_t *text_of(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    return json_string(valid);
}

static int append_to_buffer(const char *text, size_t length, void *buffer)
{
    buffer_append(buffer, text, length);
    return 0;
}

void rejects_add(Rejects *rejects, const Reject *reject)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *at = g_date_time_format(now, "%FT%TZ");
    json_auto_t *line =
        json_pack("{s:o, s:s, s:o, s:s}", "rejected", text_of(reject->reason), "kind", reject->kind,
                  "origin", text_of(reject->origin), "at", at);
    Slice record = reject->record.length ? reject->record : slice_of("");
    json_t *raw = json_stringn(record.data, record.length);
    if (raw) {
        json_object_set_new(line, "raw", raw);
    } else {
        g_autofree char *encoded = g_base64_encode((const guchar *)record.data, record.length);
        json_object_set_new(line, "raw_base64", json_string(encoded));
    }
    json_dump_callback(line, append_to_buffer, &rejects->lines, JSON_COMPACT);
    buffer_append(&rejects->lines, "\n", 1);
    if (!rejects->counts)
        rejects->counts = json_object();
    add_count(rejects->counts, reject->kind, 1);
}

GBytes *rejected_unwrap(Slice line)
{
    if (!slice_starts_with(line, slice_of(REJECTED_LINE_START)))
        return NULL;
    json_auto_t *object = json_loadb(line.data, line.length, JSON_ALLOW_NUL, NULL);
    const json_t *raw = json_object_get(object, "raw");
    if (json_is_string(raw))
        return g_bytes_new(json_string_value(raw), json_string_length(raw));
    const char *encoded = json_string_value(json_object_get(object, "raw_base64"));
    if (!encoded)
        return NULL;
    size_t length;
    guchar *decoded = g_base64_decode(encoded, &length);
    return g_bytes_new_take(decoded, length);
}

void rejects_count_into(const Rejects *rejects, json_t *totals)
{
    const char *kind;
    json_t *count;
    json_object_foreach(rejects->counts, kind, count)
    {
        add_count(totals, kind, json_integer_value(count));
    }
}

void rejects_append(Rejects *rejects, const Rejects *more)
{
    if (!more->counts)
        return;
    buffer_append(&rejects->lines, more->lines.data, more->lines.length);
    if (!rejects->counts)
        rejects->counts = json_object();
    rejects_count_into(more, rejects->counts);
}

void rejects_clear(Rejects *rejects)
{
    buffer_clear(&rejects->lines);
    json_decref(rejects->counts);
    *rejects = (Rejects){0};
}

/* A file with any other kind of name is the user's, and stays. */
static bool make_room(const char *folder, size_t needed, GError **error)
{
    g_autoptr(GPtrArray) names = disk_list(folder, error);
    if (!names)
        return false;
    size_t total = MAX(needed, LIMIT_REJECTED_FILE_FLOOR);
    size_t deleted = 0;
    for (size_t i = names->len; i-- > 0;) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!g_pattern_match_simple("?????????*-?????????*" FILE_SUFFIX, name) ||
            !g_str_equal(name + strspn(name, "0123456789-"), FILE_SUFFIX))
            continue;
        size_t size = disk_size(path);
        total += MAX(size, LIMIT_REJECTED_FILE_FLOOR);
        if (total > LIMIT_REJECTED_BYTES) {
            disk_remove(path);
            deleted++;
        }
    }
    if (deleted)
        g_warning("%s is full: deleted its %zu oldest files", folder, deleted);
    return true;
}

bool rejects_write(const Rejects *rejects, const char *directory, uint64_t epoch, uint64_t serial,
                   GError **error)
{
    g_autofree char *folder = g_build_filename(directory, REJECTED_FOLDER, NULL);
    g_autofree char *name =
        g_strdup_printf("%010" PRIu64 "-%010" PRIu64 FILE_SUFFIX, epoch, serial);
    Slice lines = {rejects->lines.data, rejects->lines.length};
    return make_room(folder, lines.length, error) && disk_replace(folder, name, lines, error);
}
