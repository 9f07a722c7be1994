#include "index/tone/lexicon.h"

#include "base/error.h"
#include "index/text/form.h"
#include "index/tone/terms.h"

#include <glib/gstdio.h>
#include <math.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Terminates `line` after its words, and returns its score or NULL. A tab is the preferred
 * separator. Anything after a second tab is ignored, since published lexicons keep their statistics
 * there. */
static char *cut_score(char *line)
{
    char *divider = strchr(line, '\t');
    for (const char *other = ";, "; !divider && *other; other++)
        divider = strrchr(line, *other);
    if (!divider)
        return NULL;
    *divider = '\0';
    char *score = divider + 1;
    score[strcspn(score, "\t")] = '\0';
    return g_strstrip(g_strdelimit(score, "\"", ' '));
}

static bool read_score(const char *text, LexiconEntry *entry)
{
    static const struct {
        const char *name;
        double score;
    } labels[] = {{"neg", -1},    {"negative", -1}, {"neu", 0},
                  {"neutral", 0}, {"pos", 1},       {"positive", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        if (g_ascii_strcasecmp(text, labels[i].name) == 0) {
            entry->score = labels[i].score;
            return true;
        }
    }
    entry->negates = g_ascii_strcasecmp(text, "not") == 0;
    char *end = NULL;
    entry->score = g_ascii_strtod(text, &end);
    return entry->negates || (end != text && *end == '\0' && isfinite(entry->score));
}

static bool read_words(const char *words, Vocabulary *vocabulary, LexiconEntry *entry,
                       GError **error)
{
    g_auto(Buffer) buffer = {0};
    vocabulary_read(vocabulary, slice_of(words), strlen(words), &buffer);
    const uint32_t *forms = BUFFER_ITEMS(&buffer, uint32_t);
    const uint8_t *flags = vocabulary_flags(vocabulary);
    size_t begin = 0;
    size_t end = BUFFER_COUNT(&buffer, uint32_t);
    while (begin < end && !(flags[forms[begin]] & FORM_TOKEN))
        begin++;
    while (begin < end && !(flags[forms[end - 1]] & FORM_TOKEN))
        end--;
    if (begin == end || end - begin > LIMIT_LEXICON_PIECES) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "an entry needs 1 to %d words or characters before its score",
                    LIMIT_LEXICON_PIECES);
        return false;
    }
    for (size_t i = begin; i < end; i++)
        entry->pieces[entry->piece_count++] = tone_term_hash(tone_term(vocabulary, forms[i]));
    return true;
}

static bool is_heading(const char *score)
{
    static const char *const headings[] = {"score",     "tone",  "weight", "polarity",
                                           "sentiment", "label", NULL};
    g_autofree char *lower = g_ascii_strdown(score, -1);
    return g_strv_contains(headings, lower);
}

static bool read_line(char *line, Vocabulary *vocabulary, GArray *entries, GError **error)
{
    g_strstrip(line);
    if (line[0] == '\0' || line[0] == '#')
        return true;
    const char *score = cut_score(line);
    if (score && entries->len == 0 && is_heading(score))
        return true;
    LexiconEntry entry = {0};
    if (!score || !read_score(score, &entry)) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "expected a word, a tab and its score: a number such as -0.5, or one of "
                    "neg, neu, pos and not");
        return false;
    }
    if (!read_words(line, vocabulary, &entry, error))
        return false;
    g_array_append_val(entries, entry);
    return true;
}

/* Scales the scores into -1 to 1, keeping their proportions. Published lexicons go up to ±4 or
 * ±5. */
static void scale_scores(GArray *entries)
{
    double largest = 1;
    for (guint i = 0; i < entries->len; i++)
        largest = fmax(largest, fabs(g_array_index(entries, LexiconEntry, i).score));
    for (guint i = 0; i < entries->len; i++)
        g_array_index(entries, LexiconEntry, i).score /= largest;
}

static char *read_text(const char *path, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) == 0 && status.st_size > LIMIT_LEXICON_BYTES) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "lexicon %s is larger than %d MiB", path,
                    LIMIT_LEXICON_BYTES >> 20);
        return NULL;
    }
    g_autofree char *text = NULL;
    gsize length = 0;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &text, &length, &cause)) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "lexicon: %s", cause->message);
        return NULL;
    }
    if (!g_utf8_validate_len(text, length, NULL)) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "lexicon %s is not UTF-8 text; save it as UTF-8", path);
        return NULL;
    }
    return g_steal_pointer(&text);
}

GArray *lexicon_read(const char *path, GError **error)
{
    g_autofree char *text = read_text(path, error);
    if (!text)
        return NULL;
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(LexiconEntry));
    g_autoptr(Vocabulary) vocabulary = vocabulary_new();
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    char *rest = text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    for (size_t number = 1; rest; number++) {
        if (!read_line(strsep(&rest, line_end), vocabulary, entries, error)) {
            g_prefix_error(error, "lexicon %s, line %zu: ", path, number);
            return NULL;
        }
    }
    scale_scores(entries);
    return g_steal_pointer(&entries);
}
