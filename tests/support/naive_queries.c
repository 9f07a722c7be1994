#include "tests/support/naive_queries.h"

#include "index/query/watch_queries.h"
#include "tests/support/naive_tree.h"
#include "tests/support/testing.h"

enum {
    WATCH_ODDS = 6, /* one part in so many is written as a watch */
};

enum {
    FIRST_CHARACTER = G_N_ELEMENTS(WORDS) - 3
};

static const char *const GAPS[] = {" ", " ", " ", " ", ", ", "&", "! ", " $", "</i> ", "<img>"};
static const char *const SOURCES[] = {"Wire", "Post", "Daily Post"};

SentenceScorer *naive_scorer;
static ToneModel *tone_model;
static GRand *randomness;
static GPtrArray *owned;

void naive_start(uint32_t seed)
{
    tone_model = tone_model_new(NULL, NULL);
    naive_scorer = sentence_scorer_new(tone_model);
    randomness = g_rand_new_with_seed(seed);
    owned = g_ptr_array_new_with_free_func(g_free);
}

void naive_finish(void)
{
    g_ptr_array_unref(owned);
    g_rand_free(randomness);
    sentence_scorer_free(naive_scorer);
    tone_model_free(tone_model);
}

int pick(int count)
{
    return g_rand_int_range(randomness, 0, count);
}

void *own(void *memory)
{
    g_ptr_array_add(owned, memory);
    return memory;
}

static const char *make_field(Model *model, int field)
{
    GString *text = g_string_new(NULL);
    model->counts[field] = field == 0 ? 1 + pick(5) : pick(TOKENS_MAX);
    for (int i = 0; i < model->counts[field]; i++) {
        Token *token = &model->tokens[field][i];
        token->word = pick(G_N_ELEMENTS(WORDS));
        bool may_touch = i > 0 && MAX(token->word, token[-1].word) >= FIRST_CHARACTER;
        token->gap = i == 0 || (may_touch && pick(2)) ? "" : GAPS[pick(G_N_ELEMENTS(GAPS))];
        g_string_append_printf(text, "%s%s", token->gap, WORDS[token->word].spelling);
    }
    return own(g_string_free(text, false));
}

Story naive_story(Model *model)
{
    model->source = pick(G_N_ELEMENTS(SOURCES));
    const char *title = make_field(model, 0);
    return (Story){.source = SOURCES[model->source], .title = title, .body = make_field(model, 1)};
}

static NaiveQuery *make_phrase(int count, Scope scope)
{
    NaiveQuery *part = own(g_new0(NaiveQuery, 1));
    *part = (NaiveQuery){.kind = PHRASE, .count = count, .scope = scope};
    for (int i = 0; i < count; i++) {
        part->words[i] = pick(G_N_ELEMENTS(WORDS));
        bool character = part->words[i] >= FIRST_CHARACTER;
        part->shapes[i] = pick(2) ? PLAIN : (Shape)pick(i > 0 ? SHAPES : ANY);
        /* Patterns are cut from a term by bytes, and other shapes need a word of several letters.
         */
        if (!g_str_is_ascii(WORDS[part->words[i]].term) && part->shapes[i] != PLAIN)
            part->shapes[i] = EXACT;
        part->joins[i] = " ";
        if (i > 0 && part->shapes[i] == PLAIN && part->shapes[i - 1] == PLAIN && pick(2))
            part->joins[i] = character ? "" : "&";
    }
    return part;
}

static NaiveQuery *make_part(int depth, bool placed);

/* A part that has no words: a NOT, a filter, a source, a tone or everything. */
static NaiveQuery *make_condition(Kind kind, int depth)
{
    NaiveQuery *part = own(g_new0(NaiveQuery, 1));
    *part = (NaiveQuery){.kind = kind, .number = pick(3), .count = kind < SOURCE};
    if (part->count)
        part->children[0] = make_part(pick(depth), false);
    return part;
}

/* A phrase that is likely to hold a match of `left`, as the right side of an EXCEPT usually does.
 */
static NaiveQuery *make_phrase_around(const NaiveQuery *left)
{
    while (left->kind != PHRASE)
        left = left->children[0];
    NaiveQuery *part = make_phrase(2, ANYWHERE);
    int shared = pick(2);
    part->words[shared] = left->words[0];
    part->shapes[shared] = PLAIN;
    part->shapes[1 - shared] = pick(2) ? ANY : PLAIN;
    part->joins[1] = " ";
    return part;
}

static NaiveQuery *make_child(const NaiveQuery *parent, int index, int depth, bool placed)
{
    Kind kind = parent->kind;
    if (kind == LOOSE)
        return make_phrase(1, parent->scope);
    if (kind == AND && placed && index > 0)
        return make_condition(pick(2) ? SOURCE : (Kind)(NOT + pick(KINDS - NOT)), depth);
    if (kind == EXCEPT && index > 0 && pick(2))
        return make_phrase_around(parent->children[0]);
    NaiveQuery *child = make_part(pick(depth), placed || (kind != AND && kind != OR));
    child->is_watch = pick(WATCH_ODDS) == 0;
    return child;
}

/* With `placed`, only what may be an operand of NEAR, EXCEPT or atleastN(). */
static NaiveQuery *make_part(int depth, bool placed)
{
    Scope scope = pick(3) ? ANYWHERE : (Scope)pick(SCOPES);
    Kind kind = depth == 0 ? PHRASE : (Kind)pick(placed ? NOT : KINDS);
    if (kind == PHRASE)
        return make_phrase(pick(2) ? 1 : 1 + pick(3), scope);
    if (kind >= NOT)
        return make_condition(kind, depth);
    /* The matcher seeks the operands of a wide NEAR in another way. */
    int slops = pick(4) ? 6 : 14;
    NaiveQuery *part = own(g_new0(NaiveQuery, 1));
    *part = (NaiveQuery){
        .kind = kind, .scope = scope, .number = pick(kind < OR ? slops : 3) + (kind == LOOSE)};
    part->count = kind == AT_LEAST ? 1 : 2 + (pick(3) ? 0 : pick(3));
    for (int i = 0; i < part->count; i++)
        part->children[i] = make_child(part, i, depth, placed);
    return part;
}

const NaiveQuery *naive_query(int depth)
{
    return make_part(depth, false);
}

static void write_words(const NaiveQuery *part, GString *out)
{
    static const char *const FORMATS[SHAPES] = {"%s",   "=%s",     "%.3s*", "*%.2s*",
                                                "%s~2", "stem:%s", "$%s",   "*"};
    for (int i = 0; i < part->count; i++) {
        Shape shape = part->shapes[i];
        const char *word = shape == PREFIX || shape == INFIX ? WORDS[part->words[i]].term
                                                             : WORDS[part->words[i]].spelling;
        g_string_append(out, i > 0 ? part->joins[i] : "");
        g_string_append_printf(out, FORMATS[shape], word + (shape == INFIX));
    }
}

static void write_part(const NaiveQuery *part, WatchQueries *watches, GString *out);

static void write_operator(const NaiveQuery *part, WatchQueries *watches, GString *out)
{
    if (part->kind == AT_LEAST)
        g_string_append_printf(out, "atleast%d(", part->number + 1);
    else
        g_string_append(out, part->kind == NOT ? "(NOT " : part->kind == FILTER ? "filter(" : "(");
    for (int i = 0; i < part->count; i++) {
        if (i > 0 && part->kind == NEAR)
            g_string_append_printf(out, " NEAR/%d ", part->number);
        else if (i > 0)
            g_string_append(out, part->kind == OR       ? " OR "
                                 : part->kind == EXCEPT ? " EXCEPT "
                                                        : " ");
        write_part(part->children[i], watches, out);
    }
    g_string_append_c(out, ')');
}

static void write_in_full(const NaiveQuery *part, WatchQueries *watches, GString *out)
{
    static const char *const FIELDS[] = {"title:\"", "body:\"", "\"", "lead:\"", "body:lead:\""};
    static const char *const TONES[] = {"tone:neg", "tone:neu", "tone:pos"};
    if (part->kind == PHRASE || part->kind == LOOSE) {
        g_string_append(out, FIELDS[part->scope]);
        for (int i = 0; i < (part->kind == LOOSE ? part->count : 1); i++) {
            write_words(part->kind == LOOSE ? part->children[i] : part, out);
            g_string_append_c(out, ' ');
        }
        g_string_append_printf(out, "\"~%d", part->number);
    } else if (part->kind == SOURCE) {
        g_string_append_printf(out, "source:\"%s\"", SOURCES[part->number]);
    } else if (part->kind > SOURCE) {
        g_string_append(out, part->kind == TONE ? TONES[part->number] : "*");
    } else {
        write_operator(part, watches, out);
    }
}

static const char *text_of_part(const NaiveQuery *part, WatchQueries *watches)
{
    GString *text = g_string_new(NULL);
    write_in_full(part, watches, text);
    return own(g_string_free(text, false));
}

static void write_part(const NaiveQuery *part, WatchQueries *watches, GString *out)
{
    if (!part->is_watch) {
        write_in_full(part, watches, out);
        return;
    }
    bool has_where = part->kind == AND && part->count == 2 && part->children[1]->kind == FILTER;
    WatchDefinition watch = {text_of_part(has_where ? part->children[0] : part, watches),
                             has_where ? text_of_part(part->children[1]->children[0], watches)
                                       : NULL};
    const char *name = own(g_strdup_printf("w%u", owned->len));
    watch_queries_add(watches, name, watch);
    g_string_append_printf(out, "watch:%s", name);
}

Query *naive_parse(const NaiveQuery *part)
{
    g_autoptr(WatchQueries) watches = watch_queries_new();
    g_autoptr(GError) error = NULL;
    const char *text = text_of_part(part, watches);
    Query *query = watch_queries_parse(watches, text, CORPUS_STORIES, false, NULL, &error);
    if (!query)
        fail_msg("%s: %s", text, error->message);
    return query;
}
