#include "sink/redis/row_text.h"

#include <math.h>

/* The text holds only the mean tone. A sum over this many stories keeps all of its digits. */
#define PARSED_SCORED INT64_C(1000000000000)

const char *const ROW_FIELDS[ROW_FIELDS_MAX] = {"hits", "total", "ratio", "tone"};

enum {
    DECIMAL = 10
};

char *row_write_integer(char *text, int64_t number)
{
    if (number < 0)
        *text++ = '-';
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    char *end = text + 1;
    for (uint64_t higher = rest / DECIMAL; higher; higher /= DECIMAL)
        end++;
    for (char *digit = end; digit > text; rest /= DECIMAL)
        *--digit = (char)('0' + rest % DECIMAL);
    *end = '\0';
    return end;
}

static void write_quotient(char text[ROW_NUMBER_SIZE], const char *format, int64_t dividend,
                           int64_t divisor)
{
    if (dividend == 0)
        row_write_integer(text, 0);
    else
        g_ascii_formatd(text, ROW_NUMBER_SIZE, format, (double)dividend / (double)divisor);
}

void row_text_init(RowText *text, const WatchRow *row)
{
    calendar_format(row->time, NULL, text->hour);
    text->count = 0;
    row_write_integer(text->values[text->count++], row->hits);
    row_write_integer(text->values[text->count++], row->total);
    if (row->total)
        write_quotient(text->values[text->count++], "%.15g", row->hits, row->total);
    if (row->total && row->scored)
        write_quotient(text->values[text->count++], "%.6g", row->tone_sum,
                       row->scored * TONE_SCALE);
}

Slice row_text_json(const RowText *text, char json[ROW_JSON_SIZE])
{
    char *end = json;
    for (size_t i = 0; i < ROW_FIELDS_MAX; i++) {
        end = stpcpy(stpcpy(stpcpy(end, i ? ",\"" : "{\""), ROW_FIELDS[i]), "\":");
        end = stpcpy(end, i < text->count ? text->values[i] : "null");
    }
    end = stpcpy(end, "}");
    return (Slice){json, (size_t)(end - json)};
}

static const char *value_after(const char *json, const char *label)
{
    const char *found = strstr(json, label);
    return found ? found + strlen(label) : "";
}

bool row_parse_json(const char *json, WatchRow *row)
{
    row->hits = g_ascii_strtoll(value_after(json, "\"hits\":"), NULL, DECIMAL);
    row->total = g_ascii_strtoll(value_after(json, "\"total\":"), NULL, DECIMAL);
    const char *tone = value_after(json, "\"tone\":");
    char *end = NULL;
    double mean = g_ascii_strtod(tone, &end);
    row->scored = end != tone && fabs(mean) <= 1 ? PARSED_SCORED : 0;
    row->tone_sum = row->scored ? llround(mean * TONE_SCALE * PARSED_SCORED) : 0;
    return row->total > 0;
}
