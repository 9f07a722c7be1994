/* The naive matcher of naive_queries.h, and the tone of what it matches. */
#include "tests/support/naive_tree.h"

#include <math.h>

/* For each field and first token, a bit for each token past the last of a match. */
typedef struct {
    uint32_t ends[2][TOKENS_MAX];
} Matches;

/* The matches that make a story a hit. For each field, `tokens` has a bit for each token in one,
 * and `joins` for each token that is in the same one as the next. */
typedef struct {
    uint32_t tokens[2];
    uint32_t joins[2];
} Targets;

static bool within_edits(const char *a, const char *b, int edits)
{
    if (edits < 0 || !*a || !*b)
        return g_utf8_strlen(a, -1) + g_utf8_strlen(b, -1) <= edits;
    const char *next_a = g_utf8_next_char(a);
    const char *next_b = g_utf8_next_char(b);
    if (g_utf8_get_char(a) == g_utf8_get_char(b))
        return within_edits(next_a, next_b, edits);
    return within_edits(next_a, next_b, edits - 1) || within_edits(next_a, b, edits - 1) ||
           within_edits(a, next_b, edits - 1);
}

/* The spelling without its markup. */
static const char *shown(int word)
{
    return strchr(WORDS[word].spelling, '<') ? WORDS[word].term : WORDS[word].spelling;
}

static bool token_fits(const NaiveQuery *part, int index, Token token)
{
    const char *wanted = WORDS[part->words[index]].term;
    const char *term = WORDS[token.word].term;
    const char *join = part->joins[index];
    if (*join != ' ' && !g_str_equal(join, token.gap))
        return false;
    switch (part->shapes[index]) {
    case EXACT:
        return g_str_equal(shown(token.word), shown(part->words[index]));
    case PREFIX:
        return strncmp(term, wanted, 3) == 0;
    case INFIX:
        return memmem(term, strlen(term), wanted + 1, 2) != NULL;
    case FUZZY:
        return within_edits(term, wanted, 2);
    case STEM:
        return g_str_equal(WORDS[token.word].stem, WORDS[part->words[index]].stem);
    case ANY:
        return true;
    default:
        return g_str_equal(term, wanted) &&
               (part->shapes[index] == PLAIN || strchr(token.gap, '$'));
    }
}

static void mark(Targets *marked, int field, int begin, int end)
{
    marked->tokens[field] |= (1U << end) - (1U << begin);
    marked->joins[field] |= (1U << (end - 1)) - (1U << begin);
}

/* The ends of the ways to lay the operands that are not yet `used` from token `at` on. It marks the
 * operands of each way. */
static uint32_t lay(const NaiveQuery *part, const Matches *operands, int field, int at, int used,
                    int slop, Targets *marked)
{
    if (used == (1 << part->count) - 1)
        return 1U << at;
    uint32_t ends = 0;
    for (int i = 0; i < part->count; i++) {
        if (part->kind == LOOSE ? used != (1 << i) - 1 : used >> i & 1)
            continue;
        for (int skip = 0; skip <= (used ? slop : 0) && at + skip < TOKENS_MAX; skip++) {
            for (uint32_t next = operands[i].ends[field][at + skip]; next; next &= next - 1) {
                int end = __builtin_ctz(next);
                uint32_t found =
                    lay(part, operands, field, end, used | 1 << i, slop - skip, marked);
                if (found)
                    mark(marked, field, at + skip, end);
                ends |= found;
            }
        }
    }
    return ends;
}

/* How many of the field's first tokens the scope covers. */
static int tokens_in_scope(Scope scope, const Model *model, int field)
{
    if (field == 0)
        return scope == BODY || scope == BODY_LEAD ? 0 : model->counts[0];
    for (int i = 0, stops = 0; scope >= LEAD && i < model->counts[1]; i++)
        if (*model->tokens[1][i].gap == '!' && ++stops == 2)
            return i;
    return scope == TITLE ? 0 : model->counts[1];
}

/* The most matches of which no two overlap. */
static int most_apart(const uint32_t *ends)
{
    int most[TOKENS_MAX + 1] = {0};
    for (int first = TOKENS_MAX - 1; first >= 0; first--) {
        most[first] = most[first + 1];
        for (int end = first + 1; end <= TOKENS_MAX; end++)
            if (ends[first] >> end & 1)
                most[first] = MAX(most[first], 1 + most[end]);
    }
    return most[0];
}

static uint32_t ends_from(const NaiveQuery *part, const Model *model, const Matches *operands,
                          int field, int at)
{
    if (part->kind == PHRASE) {
        bool fits = at + part->count <= tokens_in_scope(part->scope, model, field);
        for (int i = 0; fits && i < part->count; i++)
            fits = token_fits(part, i, model->tokens[field][at + i]);
        return (uint32_t)fits << (at + part->count);
    }
    if (part->kind < OR)
        return lay(part, operands, field, at, 0, part->number, &(Targets){0});
    uint32_t ends = operands[0].ends[field][at];
    for (int i = 1; part->kind == OR && i < part->count; i++)
        ends |= operands[i].ends[field][at];
    for (int i = 1; part->kind == EXCEPT && i < part->count; i++)
        for (int first = 0; first <= at; first++)
            for (int end = at + 1; end <= TOKENS_MAX; end++)
                if (operands[i].ends[field][first] >> end)
                    ends &= ~(1U << end);
    return ends;
}

static const NaiveQuery *subject_within(const NaiveQuery *part, const NaiveQuery *subject);
static bool holds(const NaiveQuery *part, const NaiveQuery *subject, const Model *model,
                  Targets *targets);

static Matches find_matches(const NaiveQuery *part, const NaiveQuery *subject, const Model *model)
{
    Matches operands[CHILDREN_MAX] = {0};
    Matches matches = {0};
    subject = subject_within(part, subject);
    for (int i = 0; part->kind != PHRASE && i < part->count; i++) {
        if (part->kind != AND || i == 0)
            operands[i] = find_matches(part->children[i], subject, model);
        else if (!holds(part->children[i], subject, model, &(Targets){0}))
            return matches;
    }
    if (part->kind == AT_LEAST &&
        most_apart(operands[0].ends[0]) + most_apart(operands[0].ends[1]) <= part->number)
        return matches;
    for (int field = 0; field < 2; field++)
        for (int at = 0; at < model->counts[field]; at++)
            matches.ends[field][at] = ends_from(part, model, operands, field, at);
    return matches;
}

/* Lists the targets as pieces, and returns how many they are. */
static size_t list_targets(const Model *model, const Targets *marked, ToneSpan *targets)
{
    size_t count = 0;
    for (int field = 0; field < 2; field++) {
        for (int i = 0; i < model->counts[field]; i++) {
            uint32_t piece = model->tokens[field][i].piece;
            if (i > 0 && marked->joins[field] >> (i - 1) & 1)
                targets[count - 1].end = piece + 1;
            else if (marked->tokens[field] >> i & 1)
                targets[count++] = (ToneSpan){piece, piece + 1};
        }
    }
    return count;
}

/* The piece past the sentence that starts at piece `begin`. */
static uint32_t sentence_end(const Model *model, uint32_t begin)
{
    int field = begin >= model->text.title_count;
    for (int i = 0; i < model->counts[field]; i++)
        if (model->tokens[field][i].piece > begin && *model->tokens[field][i].gap == '!')
            return model->tokens[field][i].piece;
    return (uint32_t)(field ? model->text.count : model->text.title_count);
}

static int score_story(const Model *model, const Targets *marked)
{
    ToneSpan targets[2 * TOKENS_MAX];
    size_t target_count = list_targets(model, marked, targets);
    sentence_scorer_use_segment(naive_scorer, model->segment);
    double sum = 0;
    int count = 0;
    for (ToneSpan sentence = {0}; sentence.end < model->text.count;) {
        sentence = (ToneSpan){sentence.end, sentence_end(model, sentence.end)};
        bool counts = target_count == 0;
        for (size_t i = 0; i < target_count; i++)
            counts |= targets[i].begin < sentence.end && targets[i].end > sentence.begin;
        int score = counts ? sentence_scorer_score(naive_scorer, &model->text, sentence, targets,
                                                   target_count)
                           : TONE_UNKNOWN;
        sum += score == TONE_UNKNOWN ? 0 : score;
        count += score != TONE_UNKNOWN;
    }
    return count ? (int)lround(sum / count) : TONE_UNKNOWN;
}

static int tone_of(const Model *model, const Targets *marked)
{
    return marked->tokens[0] || marked->tokens[1] ? score_story(model, marked) : model->tone;
}

void naive_note_stored(Model *model, const Segment *segment, uint32_t story)
{
    FormTable table = segment_forms(segment);
    StoryCodes codes = story_codes(segment, story);
    g_auto(Buffer) forms = {0};
    size_t counts[2];
    for (int field = 0; field < 2; field++) {
        uint32_t piece = (uint32_t)BUFFER_COUNT(&forms, uint32_t);
        counts[field] = codes_decode(segment_info(segment)->stoppers, table.count,
                                     field ? codes.body : codes.title, &forms);
        for (Token *token = model->tokens[field]; piece < BUFFER_COUNT(&forms, uint32_t); piece++)
            if (form_flags(&table, BUFFER_ITEMS(&forms, uint32_t)[piece]) & FORM_TOKEN)
                token++->piece = piece;
    }
    model->segment = segment;
    model->text =
        (ToneStory){own(g_memdup2(forms.data, forms.length)), counts[0], counts[0] + counts[1]};
    model->tone = score_story(model, &(Targets){0});
}

static bool contains(const NaiveQuery *part, Kind kind)
{
    bool found = part->kind == kind;
    for (int i = 0; part->kind != PHRASE && i < part->count; i++)
        found |= (part->kind < NOT || kind == TONE) && contains(part->children[i], kind);
    return found;
}

static bool is_subject(const NaiveQuery *part)
{
    return contains(part, PHRASE) && !contains(part, TONE);
}

/* The AND whose words a tone test among the part's children is about, or NULL. */
static const NaiveQuery *subject_within(const NaiveQuery *part, const NaiveQuery *subject)
{
    for (int i = 0; part->kind == AND && i < part->count; i++)
        if (is_subject(part->children[i]))
            return part;
    return part->kind == FILTER ? NULL : subject;
}

static bool tone_holds(const NaiveQuery *part, const NaiveQuery *subject, const Model *model)
{
    Targets marked = {0};
    for (int i = 0; subject && i < subject->count; i++)
        if (is_subject(subject->children[i]))
            holds(subject->children[i], NULL, model, &marked);
    int tone = tone_of(model, &marked);
    return tone != TONE_UNKNOWN &&
           part->number == 1 + (tone > TONE_NEUTRAL_MAX) - (tone < -TONE_NEUTRAL_MAX);
}

/* The targets of a phrase or an EXCEPT are its matches, and those of a NEAR the operands of its
 * matches. */
static Targets targets_of(const NaiveQuery *part, const NaiveQuery *subject, const Model *model)
{
    bool is_near = part->kind == NEAR || part->kind == LOOSE;
    Matches operands[CHILDREN_MAX] = {0};
    for (int i = 0; i < (is_near ? part->count : 1); i++)
        operands[i] = find_matches(is_near ? part->children[i] : part, subject, model);
    Targets marked = {0};
    for (int field = 0; field < 2; field++) {
        for (int at = 0; at < model->counts[field]; at++) {
            uint32_t ends = operands[0].ends[field][at];
            if (is_near)
                lay(part, operands, field, at, 0, part->number, &marked);
            else if (ends)
                mark(&marked, field, at, (int)g_bit_storage(ends) - 1);
        }
    }
    return marked;
}

static bool has_match(const NaiveQuery *part, const NaiveQuery *subject, const Model *model)
{
    Matches matches = find_matches(part, subject, model);
    return memcmp(&matches, &(Matches){0}, sizeof matches) != 0;
}

/* If it holds, adds its targets. */
static bool holds(const NaiveQuery *part, const NaiveQuery *subject, const Model *model,
                  Targets *targets)
{
    if (part->kind >= SOURCE)
        return part->kind == TONE ? tone_holds(part, subject, model)
                                  : part->kind == EVERYTHING || part->number == model->source;
    subject = subject_within(part, subject);
    if (part->kind == AT_LEAST)
        return has_match(part, subject, model) && holds(part->children[0], subject, model, targets);
    bool is_boolean = part->kind >= OR && part->kind != EXCEPT;
    Targets marked = is_boolean ? (Targets){0} : targets_of(part, subject, model);
    int matching = 0;
    for (int i = 0; is_boolean && i < part->count; i++)
        matching += holds(part->children[i], subject, model, &marked);
    if (part->kind >= NOT)
        return matching == (part->kind == FILTER);
    bool found = part->kind == AND ? matching == part->count
                                   : matching > 0 || marked.tokens[0] || marked.tokens[1];
    for (int field = 0; found && field < 2; field++) {
        targets->tokens[field] |= marked.tokens[field];
        targets->joins[field] |= marked.joins[field];
    }
    return found;
}

bool naive_matches(const NaiveQuery *part, const Model *model, int *tone)
{
    Targets targets = {0};
    bool matches = holds(part, NULL, model, &targets);
    *tone = matches ? tone_of(model, &targets) : TONE_UNKNOWN;
    return matches;
}
