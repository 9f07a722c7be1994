#include "index/tone/figures.h"

#include <xxhash.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyz"

/* A value stops growing here, which leaves room to multiply it by COMPARABLE_RATIO. */
#define VALUE_MAX (INT64_MAX / 1000)

enum {
    DECIMAL = 10,
    YEAR_MIN = 1900,
    YEAR_MAX = 2099,
    DAY_MAX = 31,
    COMPARABLE_RATIO = 30, /* figures further apart than this measure different things */
    FIGURES_REMEMBERED = 8,
};

typedef enum {
    COMPARISON_NONE,
    COMPARISON_BELOW,
    COMPARISON_EQUAL,
    COMPARISON_ABOVE,
    COMPARISON_COUNT,
} Comparison;

typedef enum {
    SIGN_NONE,
    SIGN_MINUS,
    SIGN_PLUS,
} Sign;

typedef struct {
    int64_t written; /* the size of the number as it is written, in FIGURE_UNITs */
    unsigned exponent;
    unsigned traits; /* FigureTraits */
    Sign sign;
} Figure;

static int64_t times_ten(int64_t value)
{
    return MIN(value * DECIMAL, VALUE_MAX);
}

static const char *read_value(const char *at, int64_t *value)
{
    for (*value = 0; g_ascii_isdigit(*at); at++)
        *value = times_ten(*value) + (int64_t)(*at - '0') * FIGURE_UNIT;
    if (*at != '.')
        return at;
    int place = FIGURE_UNIT;
    for (at++; g_ascii_isdigit(*at); at++) {
        place /= DECIMAL;
        *value += (int64_t)(*at - '0') * place;
    }
    return at;
}

static TermKind kind_of(TermTable english, const char *term, size_t length)
{
    return term_table_find(english, XXH3_64bits(term, length)).kind;
}

bool figure_read(TermTable english, Slice spelling, const char *term, Piece *piece)
{
    size_t prefix = strspn(term, LETTERS);
    bool has_digits = g_ascii_isdigit(term[prefix + (term[prefix] == '.')]);
    if (!has_digits || (prefix && kind_of(english, term, prefix) != TERM_CURRENCY))
        return false;
    const char *suffix = read_value(term + prefix, &piece->value);
    TermKind unit = *suffix ? kind_of(english, suffix, strlen(suffix)) : TERM_ABSENT;
    int64_t whole = piece->value / FIGURE_UNIT;
    piece->shape = SHAPE_FIGURE;
    piece->traits = prefix || unit == TERM_CURRENCY ? FIGURE_MONEY : 0;
    if (unit >= TERM_SCALE)
        piece->exponent = (uint8_t)(unit - TERM_SCALE);
    else if (unit == TERM_PERCENT)
        piece->traits = FIGURE_PERCENT;
    else if (*suffix && unit != TERM_CURRENCY)
        piece->traits = FIGURE_LABEL;
    else if (spelling.length == strlen("2000") && whole >= YEAR_MIN && whole <= YEAR_MAX)
        piece->traits |= FIGURE_YEAR;
    return true;
}

/* The word or figure next to a token, past any gap that is no punctuation mark. `step` is 1 or -1.
 * It is a blank token if there is none. */
static ToneToken neighbour(const ToneTokens *tokens, size_t index, int step)
{
    for (index += (size_t)step; index < tokens->count; index += (size_t)step)
        if (tokens->items[index].shape != SHAPE_GAP || tokens->items[index].row != ROW_NONE)
            return tokens->items[index];
    return (ToneToken){.shape = SHAPE_GAP};
}

static unsigned gap_traits(const Piece *pieces, const ToneTokens *tokens, size_t index)
{
    bool is_gap = index < tokens->count && tokens->items[index].shape == SHAPE_GAP;
    return is_gap ? pieces[tokens->items[index].begin].traits : 0;
}

static Figure figure_at(const Piece *pieces, const ToneTokens *tokens, size_t index)
{
    const Piece *piece = &pieces[tokens->items[index].begin];
    Figure figure = {piece->value, piece->exponent, piece->traits, SIGN_NONE};
    ToneToken before = neighbour(tokens, index, -1);
    ToneToken after = neighbour(tokens, index, 1);
    unsigned gap_before = gap_traits(pieces, tokens, index - 1);
    if (after.kind >= TERM_SCALE)
        figure.exponent = after.kind - TERM_SCALE;
    if ((gap_before & GAP_CURRENCY) || before.kind == TERM_CURRENCY || after.kind == TERM_CURRENCY)
        figure.traits |= FIGURE_MONEY;
    if ((gap_traits(pieces, tokens, index + 1) & GAP_PERCENT) || after.kind == TERM_PERCENT)
        figure.traits = FIGURE_PERCENT;

    bool is_hyphenated = (gap_before & GAP_HYPHEN) && shape_is_latin(before.shape) &&
                         before.kind != TERM_CURRENCY && !(gap_before & GAP_CURRENCY);
    bool is_day = !figure.traits && !figure.exponent &&
                  figure.written <= (int64_t)DAY_MAX * FIGURE_UNIT &&
                  (before.kind == TERM_MONTH || after.kind == TERM_MONTH);
    if (is_hyphenated || is_day)
        figure.traits = FIGURE_LABEL;
    else if ((gap_before & GAP_MINUS) ||
             ((gap_before & GAP_HYPHEN) && before.shape != SHAPE_FIGURE))
        figure.sign = SIGN_MINUS;
    else if (gap_before & GAP_PLUS)
        figure.sign = SIGN_PLUS;
    return figure;
}

static int64_t size_of(Figure figure)
{
    int64_t size = figure.written;
    for (unsigned i = 0; i < figure.exponent; i++)
        size = times_ten(size);
    return size;
}

/* How many of the rising `bounds`, in whole units, a size reaches. */
static unsigned size_class(int64_t size, const int *bounds, size_t count)
{
    unsigned reached = 0;
    for (size_t i = 0; i < count; i++)
        reached += size >= (int64_t)bounds[i] * FIGURE_UNIT;
    return reached;
}

static uint16_t row_of(Figure figure)
{
    static const int percentages[] = {1, 3, 7, 15, 40, 100};
    static const int counts[] = {1, 2, 10, 100, 1000, 1000000};
    int64_t size = size_of(figure);
    if (figure.traits & FIGURE_LABEL)
        return ROW_LABEL;
    if (figure.traits & FIGURE_PERCENT)
        return ROW_FIRST_PERCENTAGE + size_class(size, percentages, G_N_ELEMENTS(percentages));
    if (figure.traits & FIGURE_MONEY)
        return ROW_MONEY;
    if ((figure.traits & FIGURE_YEAR) && !figure.exponent)
        return ROW_YEAR;
    return ROW_FIRST_COUNT + size_class(size, counts, G_N_ELEMENTS(counts));
}

static bool sizes_are_comparable(int64_t first, int64_t second)
{
    return first <= second * COMPARABLE_RATIO && second <= first * COMPARABLE_RATIO;
}

static Comparison compare(Figure figure, Figure earlier)
{
    if ((figure.traits ^ earlier.traits) & FIGURE_PERCENT)
        return COMPARISON_NONE;
    int64_t size = size_of(figure);
    int64_t earlier_size = size_of(earlier);
    bool is_money = figure.traits & earlier.traits & FIGURE_MONEY;
    bool is_alike =
        (figure.traits & FIGURE_PERCENT) || (is_money && !figure.exponent == !earlier.exponent);
    if (!is_alike && !sizes_are_comparable(size, earlier_size)) {
        /* The scale may be written once for both, as in "from 5.4 to 2.1 million". */
        size = figure.written;
        earlier_size = earlier.written;
        if (is_money || (figure.exponent && earlier.exponent) ||
            !sizes_are_comparable(size, earlier_size))
            return COMPARISON_NONE;
    }
    size = figure.sign == SIGN_MINUS ? -size : size;
    earlier_size = earlier.sign == SIGN_MINUS ? -earlier_size : earlier_size;
    if (size == earlier_size)
        return COMPARISON_EQUAL;
    return size < earlier_size ? COMPARISON_BELOW : COMPARISON_ABOVE;
}

void figures_classify(const Piece *pieces, ToneTokens *tokens)
{
    Figure seen[FIGURES_REMEMBERED];
    size_t count = 0;
    for (size_t i = 0; i < tokens->count; i++) {
        ToneToken *token = &tokens->items[i];
        if (token->shape != SHAPE_FIGURE)
            continue;
        Figure figure = figure_at(pieces, tokens, i);
        token->row = row_of(figure);
        if (token->row == ROW_LABEL || token->row == ROW_YEAR)
            continue;
        Comparison comparison = COMPARISON_NONE;
        for (size_t back = 1; back <= MIN(count, FIGURES_REMEMBERED) && !comparison; back++)
            comparison = compare(figure, seen[(count - back) % FIGURES_REMEMBERED]);
        token->extra_row = ROW_FIRST_COMPARISON + figure.sign * COMPARISON_COUNT + comparison;
        seen[count++ % FIGURES_REMEMBERED] = figure;
    }
}
