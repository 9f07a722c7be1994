#include "sink/log.h"

#include "sink/render/paint.h"
#include "sink/render/visible.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\x1b[K"

enum {
    KINDS = 256,
    PERIOD_SECONDS = 60,
    LINES_OF_ONE_KIND = 5, /* the most lines of one kind in a period */
    /* The most lines of all kinds in a period. It is needed because each message that quotes bad
     * input is of a new kind. */
    LINES_IN_ALL = 200,
    LONGEST_MESSAGE = 4096,
    HASH_MULTIPLIER = 33,
};

typedef struct {
    guint kind;
    gint64 period_start;
    unsigned shown;
    unsigned long suppressed;
} RateLimit;

static struct {
    pthread_mutex_t lock;
    bool verbose;
    bool times;
    RateLimit kinds[KINDS];
    RateLimit all;
    Buffer progress;
} logger = {.lock = PTHREAD_MUTEX_INITIALIZER};

static guint kind_of(const char *message)
{
    guint hash = 0;
    for (const char *at = message; *at; at++)
        if (!g_ascii_isdigit(*at))
            hash = hash * HASH_MULTIPLIER + (unsigned char)*at;
    return hash;
}

static bool rate_limit_admit(RateLimit *rate, unsigned limit)
{
    gint64 now = g_get_monotonic_time();
    if (rate->shown == 0 || now - rate->period_start >= PERIOD_SECONDS * G_TIME_SPAN_SECOND) {
        rate->period_start = now;
        rate->shown = 0;
    }
    if (rate->shown == limit) {
        rate->suppressed++;
        return false;
    }
    rate->shown++;
    return true;
}

static void emit(const Buffer *bytes)
{
    /* There is nowhere left to report a failure to write here. */
    (void)fwrite(bytes->data, 1, bytes->length, stderr);
}

static void append_time(Buffer *line)
{
    char text[sizeof "2023-10-01T09:10:53Z "];
    time_t now = time(NULL);
    struct tm parts;
    buffer_append(line, text, strftime(text, sizeof text, "%FT%TZ ", gmtime_r(&now, &parts)));
}

static void write_line(const char *prefix, const char *message, Spacing spacing)
{
    g_auto(Buffer) line = {0};
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    if (logger.progress.length)
        text_append(&line, ERASE_LINE);
    if (logger.times)
        append_time(&line);
    text_append(&line, prefix);
    visible_append(slice_of(valid), spacing, &line);
    text_append(&line, "\n");
    buffer_append(&line, logger.progress.data, logger.progress.length);
    emit(&line);
}

static void write_limited(GLogLevelFlags level, const char *message)
{
    guint kind = kind_of(message);
    RateLimit *rate = &logger.kinds[kind % KINDS];
    if (rate->kind != kind)
        *rate = (RateLimit){.kind = kind};
    bool exempt = logger.verbose || (level & G_LOG_LEVEL_ERROR);
    if (!exempt &&
        !(rate_limit_admit(rate, LINES_OF_ONE_KIND) && rate_limit_admit(&logger.all, LINES_IN_ALL)))
        return;

    g_autoptr(GString) text = g_string_new_len(message, (gssize)strnlen(message, LONGEST_MESSAGE));
    if (message[text->len])
        g_string_append(text, "…");
    if (rate->suppressed)
        g_string_append_printf(text, " (%lu more like this were not shown)", rate->suppressed);
    else if (rate->shown == LINES_OF_ONE_KIND)
        g_string_append(text, " (no more like this will be shown for a minute)");
    if (logger.all.suppressed)
        g_string_append_printf(text, " (%lu other messages were not shown)", logger.all.suppressed);
    rate->suppressed = 0;
    logger.all.suppressed = 0;
    bool fault = level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL);
    write_line(fault                         ? "tidings: error: "
               : level & G_LOG_LEVEL_WARNING ? "tidings: warning: "
                                             : "tidings: ",
               text->str, SPACING_FLATTEN);
}

static void on_message(G_GNUC_UNUSED const char *domain, GLogLevelFlags level, const char *message,
                       G_GNUC_UNUSED void *data)
{
    pthread_mutex_lock(&logger.lock);
    if (logger.verbose || !(level & (G_LOG_LEVEL_INFO | G_LOG_LEVEL_DEBUG)))
        write_limited(level, message);
    pthread_mutex_unlock(&logger.lock);
}

void log_install(bool verbose)
{
    pthread_mutex_lock(&logger.lock);
    logger.verbose = verbose;
    pthread_mutex_unlock(&logger.lock);
    g_log_set_default_handler(on_message, NULL);
}

void log_show_times(void)
{
    pthread_mutex_lock(&logger.lock);
    logger.times = true;
    pthread_mutex_unlock(&logger.lock);
}

/* Truncates the progress line, because a line that wrapped could not be erased. */
static void cut_to_terminal(Buffer *line)
{
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return;
    while (line->length && visible_width(text_of(line)) >= size.ws_col)
        line->length = (size_t)(g_utf8_prev_char(line->data + line->length) - line->data);
}

void log_progress(const char *line)
{
    if (!isatty(STDERR_FILENO))
        return;
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    pthread_mutex_lock(&logger.lock);
    if (logger.progress.length || *valid) {
        g_auto(Buffer) bytes = {0};
        logger.progress.length = 0;
        visible_append(slice_of(valid), SPACING_FLATTEN, &logger.progress);
        cut_to_terminal(&logger.progress);
        text_append(&bytes, ERASE_LINE);
        buffer_append(&bytes, logger.progress.data, logger.progress.length);
        emit(&bytes);
    }
    pthread_mutex_unlock(&logger.lock);
}

void log_say(const char *text)
{
    pthread_mutex_lock(&logger.lock);
    write_line("tidings: ", text, SPACING_KEEP);
    pthread_mutex_unlock(&logger.lock);
}
