#include "api/command/parameter.h"

#include "api/command/suggest.h"
#include "base/error.h"
#include "index/time/calendar.h"

#include <math.h>
#include <string.h>

enum {
    DECIMAL = 10,
    BITS_PER_UNIT = 10,
    SIZE_BITS = 62,
};

static bool parse_flag(const char *text, int64_t *value, GError **error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        *value = (int64_t)(i % 2);
        if (g_ascii_strcasecmp(text, words[i]) == 0)
            return true;
    }
    return FAIL(error, ERROR_USAGE, "expected true or false, not '%s'", text);
}

static bool parse_choice(const char *choices, const char *text, int64_t *value, GError **error)
{
    g_auto(GStrv) words = g_strsplit(choices, "|", 0);
    Suggestion suggestion = {.typed = text};
    for (*value = 0; words[*value]; ++*value) {
        if (g_ascii_strcasecmp(text, words[*value]) == 0)
            return true;
        suggestion_consider(&suggestion, words[*value]);
    }
    g_autofree char *list = g_strjoinv(", ", words);
    g_autofree char *hint = suggestion_phrase(&suggestion, "");
    return FAIL(error, ERROR_USAGE, "'%s' is not one of %s%s", text, list, hint);
}

static bool parse_size(const char *text, int64_t *value, GError **error)
{
    static const char units[] = "KMGT";
    static const char *const suffixes[] = {"", "B", "b", "iB", NULL};
    char *end = NULL;
    double amount = g_ascii_strtod(text, &end);
    end += *end == ' ';
    const char *unit = *end ? strchr(units, g_ascii_toupper(*end)) : NULL;
    if (unit) {
        amount = ldexp(amount, BITS_PER_UNIT * (int)(unit - units + 1));
        end++;
    }
    if (!g_ascii_isdigit(*text) || !g_strv_contains(suffixes, end) || amount > ldexp(1, SIZE_BITS))
        return FAIL(error, ERROR_USAGE, "expected a size such as 512M or 2G, not '%s'", text);
    *value = (int64_t)amount;
    return true;
}

static bool check_bounds(const Parameter *parameter, const char *text, int64_t value,
                         GError **error)
{
    bool low = value < parameter->minimum;
    if (!low && (parameter->maximum == 0 || value <= parameter->maximum))
        return true;
    const char *unit = parameter->type == PARAMETER_DURATION ? " ms"
                       : parameter->type == PARAMETER_SIZE   ? " bytes"
                                                             : "";
    return FAIL(error, ERROR_USAGE, "%s is out of range: the %s is %" G_GINT64_FORMAT "%s", text,
                low ? "least" : "most", low ? parameter->minimum : parameter->maximum, unit);
}

bool parameter_parse(const Parameter *parameter, const char *text, int64_t *value, GError **error)
{
    *value = 0;
    switch (parameter->type) {
    case PARAMETER_TEXT:
        return true;
    case PARAMETER_PATH:
        return *text || FAIL(error, ERROR_USAGE, "the path is empty");
    case PARAMETER_FLAG:
        return parse_flag(text, value, error);
    case PARAMETER_CHOICE:
        return parse_choice(parameter->placeholder, text, value, error);
    case PARAMETER_DURATION:
        return calendar_parse_duration(text, value, error) &&
               check_bounds(parameter, text, *value, error);
    case PARAMETER_SIZE:
        return parse_size(text, value, error) && check_bounds(parameter, text, *value, error);
    case PARAMETER_INTEGER:
        break;
    }
    if (!g_ascii_string_to_signed(text, DECIMAL, G_MININT64, G_MAXINT64, value, NULL))
        return FAIL(error, ERROR_USAGE, "expected a whole number, not '%s'", text);
    return check_bounds(parameter, text, *value, error);
}
