#include "index/text/number.h"

#include "index/text/character.h"
#include "index/text/markup.h"

enum {
    THOUSANDS_DIGITS = 3,
    DATE_PARTS = 3,
    YEAR_DIGITS = 4,
    DAY_DIGITS_MAX = 2,
};

/* Advances `*at` past a run of digits, and returns how many they are. */
static size_t take_digits(Slice text, size_t *at)
{
    size_t count = 0;
    for (size_t next = *at; character_class(markup_next(text, &next)) == CHARACTER_DIGIT; count++)
        *at = next;
    return count;
}

static bool is_date(const size_t digits[DATE_PARTS])
{
    size_t day = MIN(digits[0], digits[2]);
    return MAX(digits[0], digits[2]) == YEAR_DIGITS && day > 0 &&
           MAX(day, digits[1]) <= DAY_DIGITS_MAX;
}

Number number_at(Slice text)
{
    size_t end = 0;
    size_t digits[DATE_PARTS] = {take_digits(text, &end)};
    bool is_zero = end == 1 && *text.data == '0';
    bool has_comma = false;
    size_t parts = 1;
    for (size_t next = end;; end = next, parts++) {
        gunichar separator = markup_next(text, &next);
        if (character_class(separator) != CHARACTER_SEPARATOR)
            break;
        size_t count = take_digits(text, &next);
        /* A comma before a longer run parts the items of a list, as in 2021,2022. */
        if (count == 0 || (separator == ',' && count > THOUSANDS_DIGITS && !is_zero))
            break;
        has_comma |= separator == ',';
        if (parts < DATE_PARTS)
            digits[parts] = count;
    }
    return (Number){end, parts == DATE_PARTS && !has_comma && is_date(digits)};
}

/* Whether the commas of a number stand between thousands, or as in India's 1,00,000. */
static bool has_grouping_commas(Slice number)
{
    size_t digits = 0;
    size_t commas = 0;
    for (size_t i = 0; i < number.length && number.data[i] != '.'; i++) {
        bool is_comma = number.data[i] == ',';
        if (is_comma && commas++ > 0 && digits < THOUSANDS_DIGITS - 1)
            return false;
        digits = is_comma ? 0 : digits + 1;
    }
    return commas > 0 && digits == THOUSANDS_DIGITS && *number.data != '0';
}

static bool has_decimal_comma(Slice number)
{
    size_t last = number.length - 1;
    while (last > 0 && g_ascii_isdigit(number.data[last]))
        last--;
    return memchr(number.data, ',', number.length) == number.data + last;
}

/* Writes the number at `out`, which may be its own place or an earlier one. Returns the end. */
static char *write_number(Slice number, char *out)
{
    bool grouping = has_grouping_commas(number);
    bool decimal = !grouping && has_decimal_comma(number);
    for (size_t i = 0; i < number.length; i++) {
        char byte = number.data[i];
        if (decimal && byte == ',')
            *out++ = '.';
        else if (!(grouping && byte == ',') && !(decimal && byte == '.'))
            *out++ = byte;
    }
    return out;
}

static void normalise_commas(GString *text, size_t from)
{
    char *out = text->str + from;
    for (const char *at = out; at < text->str + text->len;) {
        const char *end = at;
        while (g_ascii_isdigit(*end) ||
               (end > at && (*end == '.' || *end == ',') && g_ascii_isdigit(end[1])))
            end++;
        if (end > at)
            out = write_number((Slice){at, (size_t)(end - at)}, out);
        else
            *out++ = *end++;
        at = end;
    }
    g_string_truncate(text, (size_t)(out - text->str));
}

void number_normalise(GString *text, size_t from)
{
    if (text->str[from] == '.' && g_ascii_isdigit(text->str[from + 1]))
        g_string_insert_c(text, (gssize)from, '0');
    if (memchr(text->str + from, ',', text->len - from))
        normalise_commas(text, from);
}
