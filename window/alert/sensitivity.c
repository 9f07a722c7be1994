#include "window/alert/sensitivity.h"

#include "base/error.h"

#include <math.h>

static const struct {
    const char *name;
    double level;
} LEVELS[] = {{"low", 0.5}, {"normal", 1}, {"high", 2}};

static const double LEVEL_MIN = 0.1;
static const double LEVEL_MAX = 10;

/* At any sensitivity, a single story is not a spike. */
enum {
    SOURCES_MIN = 2
};

bool sensitivity_parse(const char *text, Sensitivity *sensitivity, GError **error)
{
    const Sensitivity normal = SENSITIVITY_NORMAL;
    char *end = NULL;
    double level = text ? g_ascii_strtod(text, &end) : 1;
    if (text && *end)
        level = 0;
    for (size_t i = 0; text && i < G_N_ELEMENTS(LEVELS); i++)
        if (g_ascii_strcasecmp(text, LEVELS[i].name) == 0)
            level = LEVELS[i].level;
    if (!(level >= LEVEL_MIN && level <= LEVEL_MAX)) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "--sensitivity is low, normal, high or a number from %g to %g, not '%s'",
                    LEVEL_MIN, LEVEL_MAX, text);
        return false;
    }
    *sensitivity = (Sensitivity){
        .level = level,
        .surprise = normal.surprise / sqrt(level),
        .factor = 1 + (normal.factor - 1) / level,
        .tone_shift = normal.tone_shift / sqrt(level),
        .sources = MAX(SOURCES_MIN, (int)lround(normal.sources / sqrt(level))),
    };
    return true;
}
