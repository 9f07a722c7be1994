#include "index/store/rejected.h"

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

uint64_t reject_counts_total(json_t *counts)
{
    uint64_t total = 0;
    for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at))
        total += (uint64_t)json_integer_value(json_object_iter_value(at));
    return total;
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
