#include "api/command/values.h"

#include "sink/render/paint.h"
#include "sink/render/visible.h"

#include <math.h>

enum {
    NESTED_DIGITS = 15,
    TONE_STEPS = 1000000,
    NAME_WIDTH = 17,
};

double share_of(int64_t hits, int64_t total)
{
    return total ? (double)hits / (double)total : NAN;
}

double tone_of(int64_t sum, int64_t scored)
{
    return round(share_of(sum, scored) / TONE_SCALE * TONE_STEPS) / TONE_STEPS;
}

json_t *value_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string_nocheck(valid) : json_null();
}

json_t *value_time(int64_t time, GTimeZone *zone)
{
    char text[CALENDAR_TEXT_SIZE];
    return json_stringn_nocheck(text, calendar_format(time, zone, text));
}

json_t *value_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *value_count(uint64_t count)
{
    return json_integer((json_int_t)count);
}

char *value_dump(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(NESTED_DIGITS));
}

void rows_time(Rows *rows, int64_t time, GTimeZone *zone)
{
    char text[CALENDAR_TEXT_SIZE];
    rows_text(rows, (Slice){text, calendar_format(time, zone, text)});
}

static void write_value(Rows *rows, const json_t *value)
{
    if (!value || json_is_null(value)) {
        rows_null(rows);
    } else if (json_is_string(value)) {
        rows_text(rows, (Slice){json_string_value(value), json_string_length(value)});
    } else if (json_is_integer(value)) {
        rows_integer(rows, json_integer_value(value));
    } else if (json_is_real(value)) {
        rows_number(rows, json_real_value(value));
    } else if (json_is_boolean(value)) {
        rows_boolean(rows, json_is_true(value));
    } else {
        g_autofree char *text = value_dump(value);
        rows_json(rows, slice_of(text));
    }
}

bool rows_from_object(Rows *rows, const RowColumn *columns, const json_t *object, GError **error)
{
    for (const RowColumn *column = columns; column->name; column++)
        write_value(rows, json_object_get(object, column->name));
    return rows_end_row(rows, error);
}

static void describe_scalar(const json_t *value, Buffer *out)
{
    g_autofree char *number =
        json_is_real(value)
            ? g_strdup_printf("%.2f", rows_without_negative_zero(json_real_value(value)))
            : value_dump(value);
    const char *text = json_is_string(value)    ? json_string_value(value)
                       : json_is_boolean(value) ? (json_is_true(value) ? "yes" : "no")
                       : json_is_null(value)    ? "-"
                                                : number;
    visible_append(slice_of(text), SPACING_FLATTEN, out);
}

/* Writes an object as "name value, name value". A time is written without its name. */
static void describe_item(json_t *item, Buffer *out)
{
    if (!json_is_object(item)) {
        describe_scalar(item, out);
        return;
    }
    const char *separator = "";
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(item, name, value)
    {
        const char *text = json_string_value(value);
        bool is_time = strcmp(name, "time") == 0 && (!text || g_ascii_isdigit(*text));
        text_append(out, separator);
        visible_append(slice_of(is_time ? "" : name), SPACING_FLATTEN, out);
        text_append(out, is_time ? "" : " ");
        describe_scalar(value, out);
        separator = is_time ? "  " : ", ";
    }
}

static void describe_member(const char *name, json_t *value, bool colour, Buffer *out)
{
    bool several = json_is_array(value);
    if (!value || json_is_null(value) || (json_is_object(value) && json_object_size(value) == 0))
        return;
    for (size_t i = 0; i < (several ? json_array_size(value) : 1); i++) {
        const char *label = i ? "" : name;
        text_paint(out, colour, PAINT_BOLD);
        text_append(out, label);
        text_paint(out, colour, PAINT_RESET);
        text_pad(out, NAME_WIDTH - MIN(strlen(label), NAME_WIDTH - 1));
        describe_item(several ? json_array_get(value, i) : value, out);
        text_append(out, "\n");
    }
}

bool rows_summary(Rows *rows, const RowColumn *columns, json_t *object, GError **error)
{
    json_auto_t *owned = object;
    RowStyle style = rows_style(rows);
    if (style.format != FORMAT_TABLE) {
        rows_add_columns(rows, columns);
        return rows_from_object(rows, columns, owned, error);
    }
    g_auto(Buffer) lines = {0};
    for (const RowColumn *column = columns; column->name; column++)
        describe_member(column->name, json_object_get(owned, column->name), style.colour, &lines);
    return rows_write(rows, text_of(&lines), error);
}
