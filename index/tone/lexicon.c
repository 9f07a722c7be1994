#include "index/tone/lexicon.h"

#include "base/error.h"
#include "base/scan.h"
#include "base/sheet.h"
#include "index/text/form.h"
#include "index/tone/piece.h"
#include "index/tone/plain_text.h"

#include <glib/gstdio.h>
#include <math.h>

#define DIGITS "0123456789"
#define EXPECTED                                                                                   \
    "expected a word, a tab and its score: a number such as -0.5, or one of neg, neu, pos and not"

enum {
    LARGEST_USUAL_SCORE = 5
};

typedef struct {
    SheetHeader header;
    size_t words; /* the columns, if there is a header */
    size_t score;
    GArray *entries;
    bool has_separators; /* some entry has more than a space before its score */
    /* A line such as `chapter 11`, or 0. Among such entries its number is more likely a word, and
     * as a score it would scale all the others down. */
    size_t doubtful_line;
} LexiconReader;

/* Reads a number as spreadsheets show it too: with full-width digits, a decimal comma, a
 * typographic minus, brackets for a minus, or a per cent sign. */
static bool read_number(const char *text, double *number)
{
    const double per_cent = 100;
    g_autofree char *narrow = g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
    g_autoptr(GString) plain = g_string_new(narrow);
    g_string_replace(plain, "−", "-", 1);
    g_string_replace(plain, "–", "-", 1);
    g_string_replace(plain, ",", ".", 1);
    g_string_replace(plain, " %", "%", 1);
    bool bracketed = plain->str[0] == '(';
    char *end = NULL;
    *number = g_ascii_strtod(plain->str + bracketed, &end) * (bracketed ? -1 : 1);
    if (end == plain->str + bracketed || !isfinite(*number))
        return false;
    if (*end == '%') {
        *number /= per_cent;
        end++;
    }
    return g_str_equal(end, bracketed ? ")" : "");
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
    entry->score = 0;
    return entry->negates || read_number(text, &entry->score);
}

static bool read_words(const char *words, LexiconEntry *entry, GError **error)
{
    /* Any white space but a single space would be a piece of the entry, which no story has.
     * Some lexicons write a space as an underscore. */
    g_autoptr(GString) spaced = g_string_new(words);
    g_strdelimit(spaced->str, "\n_", ' ');
    while (g_string_replace(spaced, "  ", " ", 0))
        continue;
    g_auto(PlainText) plain = plain_text_read((Slice){spaced->str, spaced->len});
    size_t begin = 0;
    size_t end = plain.story.count;
    while (begin < end && !(plain.flags[begin] & FORM_TOKEN))
        begin++;
    while (begin < end && !(plain.flags[end - 1] & FORM_TOKEN))
        end--;
    if (begin == end || end - begin > LIMIT_LEXICON_PIECES) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "an entry needs 1 to %d words or characters before its score",
                    LIMIT_LEXICON_PIECES);
        return false;
    }
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (size_t i = begin; i < end; i++)
        entry->pieces[entry->piece_count++] =
            piece_hash(plain_text_spelling(&plain, i), plain.flags[i], scratch);
    return true;
}

/* The first column after the words that holds a score, or SHEET_NO_COLUMN. Published lexicons keep
 * their statistics in the columns after it. */
static size_t find_score(const SheetRow *row)
{
    LexiconEntry entry;
    for (size_t column = row->first + 1; column < row->cells->len; column++)
        if (read_score(sheet_cell(row, column).text, &entry))
            return column;
    return SHEET_NO_COLUMN;
}

static bool is_header(const SheetRow *row, void *context)
{
    static const char *const words[] = {"word",  "words",   "term",    "phrase",  "wordorphrase",
                                        "entry", "token",   "wort",    "begriff", "mot",
                                        "terme", "palabra", "término", "слово",   "単語",
                                        "詞語",  "词语",    "词",      NULL};
    static const char *const scores[] = {
        "score",   "tone",           "weight", "polarity", "sentiment", "label",     "value",
        "valence", "sentimentscore", "分数",   "得分",     "wert",      "polarität", "gewicht",
        "valeur",  "puntuación",     "valor",  "оценка",   "вес",       "权重",      "分值",
        "分數",    "スコア",         "情感",   NULL};
    LexiconReader *reader = context;
    if (find_score(row) != SHEET_NO_COLUMN)
        return false;
    reader->words = sheet_column_named(row, words);
    reader->score = sheet_column_named(row, scores);
    if (reader->words == SHEET_NO_COLUMN && reader->score > row->first)
        reader->words = row->first;
    return reader->words != SHEET_NO_COLUMN && reader->score != SHEET_NO_COLUMN;
}

/* An emoticon such as `x-*` does not. */
static bool ends_in_wildcard(const char *words)
{
    size_t length = strlen(words);
    return length > strlen("xo*") && words[length - 1] == '*' && g_ascii_isalpha(words[length - 2]);
}

static bool add_entry(LexiconReader *reader, const char *words, const char *score, GError **error)
{
    LexiconEntry entry = {0};
    if (!read_score(score, &entry))
        return FAIL(error, ERROR_USAGE, EXPECTED);
    if (ends_in_wildcard(words))
        return FAIL(error, ERROR_USAGE, "%s has a wildcard; list each form of the word", words);
    if (!read_words(words, &entry, error))
        return false;
    g_array_append_val(reader->entries, entry);
    return true;
}

static bool is_digits(const char *text)
{
    return *text && text[strspn(text, DIGITS)] == '\0';
}

static bool is_whole_number(const char *text)
{
    return is_digits(text + (text[0] == '-' || text[0] == '+'));
}

/* Whether a comma between these two texts could be a decimal one. */
static bool may_be_one_number(const char *whole, SheetCell fraction)
{
    return is_whole_number(whole) && !fraction.quoted && is_digits(fraction.text);
}

/* Reads a row whose score is in `column`. The cells before it are all words if a comma and a
 * space part them, as in a typed phrase. */
static bool add_row(LexiconReader *reader, const SheetRow *row, char separator, size_t column,
                    GError **error)
{
    g_autoptr(GString) words = g_string_new(sheet_cell(row, row->first).text);
    const char *score = sheet_cell(row, column).text;
    bool is_numbered = column > row->first + 1 && is_digits(words->str);
    if (separator != ',' && !is_numbered)
        return add_entry(reader, words->str, score, error);
    for (size_t i = row->first + 1; i < column; i++)
        g_string_append_printf(words, ", %s", sheet_cell(row, i).text);
    if (is_numbered || (column > row->first + 1 &&
                        !memmem(row->text.data, row->text.length, words->str, words->len)))
        return FAIL(error, ERROR_USAGE,
                    "more than one cell could hold the words; start the file with a header, such "
                    "as id,word,score, or put a phrase that holds the separator in quotes");
    SheetCell next = sheet_cell(row, column + 1);
    if (!may_be_one_number(score, next))
        return add_entry(reader, words->str, score, error);
    g_autofree char *number = g_strconcat(score, ".", next.text, NULL);
    if (!g_str_equal(score + (score[0] != '0'), "0"))
        return FAIL(error, ERROR_USAGE,
                    "the score could be %s or %s; write it with a point, or remove what follows it",
                    score, number);
    return add_entry(reader, words->str, number, error);
}

/* Whether a line such as `going concern -0,8` has a space before its score, and a decimal comma. In
 * `chapter 11,-1` and `phase 3,1` the comma is the separator. */
static bool ends_in_decimal_comma(const char *line)
{
    const char *last = strrchr(line, ' ');
    const char *comma = last ? strchr(last, ',') : NULL;
    if (!comma || !is_digits(comma + 1) || last[-1] == ',')
        return false;
    g_autofree char *whole = g_strndup(last + 1, (size_t)(comma - last - 1));
    return is_whole_number(whole) && (!is_digits(whole) || g_str_equal(whole, "0"));
}

/* Without a header, each line has its own separator: the first that is followed by a score. */
static bool read_typed_line(LexiconReader *reader, Sheet *sheet, Slice line, GError **error)
{
    g_autofree char *text = g_strndup(line.data, line.length);
    const char *separators = strchr(text, '\t') ? "\t" : ends_in_decimal_comma(text) ? ";" : ";,|";
    for (const char *separator = separators; *separator; separator++) {
        g_auto(SheetRow) row = sheet_row(sheet, *separator);
        size_t column = find_score(&row);
        if (column != SHEET_NO_COLUMN && (*separator != '\t' || column == row.first + 1)) {
            *sheet = row.after;
            reader->has_separators = true;
            return add_row(reader, &row, *separator, column, error);
        }
    }
    sheet_skip_line(sheet);
    char *space = strchr(text, '\t') ? NULL : strrchr(text, ' ');
    if (!space)
        return FAIL(error, ERROR_USAGE, EXPECTED);
    /* Numbers writes a table's name above it. */
    if (g_pattern_match_simple("Table ?", text) && reader->entries->len == 0)
        return true;
    if (is_digits(space + 1) && g_ascii_strtod(space + 1, NULL) > LARGEST_USUAL_SCORE)
        reader->doubtful_line = sheet->line - 1;
    *space = '\0';
    return add_entry(reader, text, space + 1, error);
}

/* Reads `line`, which is at the sheet's position, and moves past it. */
static bool read_line(LexiconReader *reader, Sheet *sheet, Slice line, GError **error)
{
    const SheetHeader *header = &reader->header;
    if (!header->separator)
        return read_typed_line(reader, sheet, line, error);
    g_auto(SheetRow) row = sheet_row(sheet, header->separator);
    if (sheet->line < header->line && find_score(&row) == SHEET_NO_COLUMN) {
        sheet_skip_line(sheet);
        return true;
    }
    bool fits =
        sheet_row_width(&row) > 1 && (row.cells->len <= header->width || header->separator != ',');
    if (!fits && header->width == 2)
        return read_typed_line(reader, sheet, line, error);
    *sheet = row.after;
    if (slice_equal(row.text, header->text))
        return true;
    if (row.cells->len > header->width && header->separator == ',')
        return FAIL(error, ERROR_USAGE,
                    "it has more cells than the header; put a value that holds a comma in quotes");
    return add_entry(reader, sheet_cell(&row, reader->words).text,
                     sheet_cell(&row, reader->score).text, error);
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

GBytes *tone_lexicon_load(const char *path, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) == 0 && status.st_size > LIMIT_LEXICON_BYTES) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "lexicon %s is larger than %d MiB", path,
                    LIMIT_LEXICON_BYTES >> 20);
        return NULL;
    }
    char *bytes = NULL;
    gsize length = 0;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &bytes, &length, &cause)) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "lexicon: %s", cause->message);
        return NULL;
    }
    return g_bytes_new_take(bytes, length);
}

GArray *lexicon_read(ToneLexicon lexicon, GError **error)
{
    Sheet sheet;
    g_autofree char *text = sheet_open(lexicon.bytes, &sheet, error);
    if (!text) {
        g_prefix_error(error, "lexicon %s, ", lexicon.name);
        return NULL;
    }
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(LexiconEntry));
    LexiconReader reader = {.entries = entries};
    reader.header = sheet_find_header(sheet, is_header, &reader);
    for (Slice line; sheet_peek(&sheet, &line);) {
        size_t number = sheet.line;
        if (!read_line(&reader, &sheet, line, error)) {
            g_prefix_error(error, "lexicon %s, line %zu: ", lexicon.name, number);
            return NULL;
        }
    }
    if (reader.doubtful_line && (reader.has_separators || reader.header.separator)) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "lexicon %s, line %zu: its number may not be a score; put a tab before the "
                    "score, or # before a title",
                    lexicon.name, reader.doubtful_line);
        return NULL;
    }
    scale_scores(entries);
    return g_steal_pointer(&entries);
}
