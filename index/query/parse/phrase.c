#include "index/query/parse/phrase.h"

#include "index/query/limits.h"
#include "index/query/support/stemmer.h"
#include "index/text/analyser.h"

enum {
    DECIMAL = 10
};

/* One word of a query, as spaces divide them, while it is being turned into atoms. */
typedef struct {
    QueryBuilder *builder;
    Slice text;
    Modifiers modifiers;
    GArray *atoms;
    guint first;      /* the index of its first atom in `atoms` */
    uint8_t previous; /* the FormFlags of its last token so far */
    GString *gap;     /* the folded text that has come since that token */
} QueryWord;

static bool take(const char **text, const char *prefix, bool *flag)
{
    size_t length = strlen(prefix);
    if (g_ascii_strncasecmp(*text, prefix, length) != 0)
        return false;
    *text += length;
    *flag = true;
    return true;
}

bool modifiers_take_prefix(Modifiers *modifiers, const char **text)
{
    return take(text, "=", &modifiers->exact) || take(text, "stem:", &modifiers->stem) ||
           take(text, "word:", &modifiers->whole);
}

bool phrase_read_number(Slice text, unsigned *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!g_ascii_isdigit(text.data[i]))
            return false;
        value = MIN(value * DECIMAL + (uint64_t)(text.data[i] - '0'), UINT_MAX);
    }
    *number = (unsigned)value;
    return text.length > 0;
}

bool phrase_is_symbol(gunichar character)
{
    return character == '&' || character == '+' || character == '#' || character == '@' ||
           character == '%' || g_unichar_type(character) == G_UNICODE_CURRENCY_SYMBOL;
}

void phrase_symbols(const char *gap, GString *out)
{
    for (; *gap; gap = g_utf8_next_char(gap))
        if (phrase_is_symbol(g_utf8_get_char(gap)))
            g_string_append_unichar(out, g_utf8_get_char(gap));
}

static Slice keep(QueryBuilder *builder, const char *begin, const char *end)
{
    return arena_text(&builder->query->arena, (Slice){begin, (size_t)(end - begin)});
}

static const char *keep_unless_empty(QueryBuilder *builder, const char *begin, const char *end)
{
    return begin < end ? keep(builder, begin, end).data : NULL;
}

static Slice keep_analysed(QueryBuilder *builder, Slice text, void (*analyse)(Slice, GString *))
{
    g_autoptr(GString) analysed = g_string_new(NULL);
    analyse(text, analysed);
    return keep(builder, analysed->str, analysed->str + analysed->len);
}

static const char *symbols_at_start(QueryBuilder *builder, const GString *gap)
{
    const char *end = gap->str;
    while (*end && phrase_is_symbol(g_utf8_get_char(end)))
        end = g_utf8_next_char(end);
    return keep_unless_empty(builder, gap->str, end);
}

static const char *symbols_at_end(QueryBuilder *builder, const GString *gap)
{
    const char *begin = gap->str + gap->len;
    while (begin > gap->str && phrase_is_symbol(g_utf8_get_char(g_utf8_prev_char(begin))))
        begin = g_utf8_prev_char(begin);
    return keep_unless_empty(builder, begin, gap->str + gap->len);
}

/* Records what must stand between a token and the one before it in the same word. */
static void join_atom(const QueryWord *word, Atom *atom, uint8_t flags)
{
    g_autoptr(GString) symbols = g_string_new(NULL);
    phrase_symbols(word->gap->str, symbols);
    atom->between = keep_unless_empty(word->builder, symbols->str, symbols->str + symbols->len);
    if (word->gap->len == 0 && ((word->previous | flags) & FORM_CHARACTER))
        atom->join = JOIN_TOUCHING;
    else if (word->previous & flags & FORM_CHARACTER)
        atom->join = JOIN_APART;
}

/* Whether a wildcard hides how many digits follow a comma, which decides how the number folds. */
static bool has_ambiguous_comma(Slice token)
{
    const char *comma = memrchr(token.data, ',', token.length);
    size_t digits = comma ? strspn(comma + 1, G_CSET_DIGITS) : 0;
    return comma && digits < strlen("000") && comma + 1 + digits < token.data + token.length &&
           strchr("*?", comma[1 + digits]);
}

static void add_token(QueryWord *word, Slice token, uint8_t flags)
{
    QueryBuilder *builder = word->builder;
    if (has_ambiguous_comma(token))
        query_builder_fail(
            builder, token.data,
            "before a wildcard, write a number without commas: 10* for 10,000, and 2.* for 2,5");
    Atom atom = {.term = keep_analysed(builder, token, analyser_fold)};
    if (strpbrk(atom.term.data, "*?"))
        atom.kind = strspn(atom.term.data, "*") == atom.term.length ? ATOM_ANY : ATOM_PATTERN;
    if (word->modifiers.exact && atom.kind != ATOM_ANY)
        atom.spelling = keep_analysed(builder, token, analyser_spell);
    if (word->modifiers.stem && atom.kind == ATOM_TERM && (flags & FORM_WORD)) {
        g_autoptr(Stemmer) stemmer = stemmer_new();
        atom.kind = ATOM_STEM;
        atom.term = arena_text(&builder->query->arena, stemmer_stem(stemmer, atom.term));
    }
    if (word->atoms->len > word->first) {
        join_atom(word, &atom, flags);
    } else {
        atom.before = symbols_at_end(builder, word->gap);
        atom.starts_word = word->modifiers.whole && (flags & FORM_CHARACTER);
    }
    g_array_append_val(word->atoms, atom);
    word->previous = flags;
    g_string_truncate(word->gap, 0);
}

/* Returns a copy in which each wildcard is a letter, or beside a number's point a digit, so that
 * the analyser keeps it within its word. A question mark is a wildcard only inside a word;
 * elsewhere it is punctuation. */
static char *disguise_wildcards(Slice text)
{
    char *copy = g_strndup(text.data, text.length);
    bool has_digits = strpbrk(copy, G_CSET_DIGITS);
    for (char *at = copy; *at; at++) {
        bool wild = *at == '*';
        if (*at == '?' && at > copy) {
            const char *next = at + strspn(at, "?");
            gunichar before = g_utf8_get_char(g_utf8_prev_char(at));
            wild = g_unichar_isalnum(before) && !g_unichar_iswide(before) &&
                   (*next == '*' || g_unichar_isalnum(g_utf8_get_char(next)));
        }
        bool beside_point = at[1] == '.' || (at > copy && (at[-1] == '.' || at[-1] == ','));
        if (wild)
            *at = has_digits && beside_point ? '0' : 'x';
    }
    return copy;
}

static bool is_character(const GArray *pieces, guint index)
{
    return index < pieces->len &&
           (analyser_flags(g_array_index(pieces, Slice, index)) & FORM_CHARACTER);
}

static void add_pieces(QueryWord *word)
{
    g_autofree char *disguised = disguise_wildcards(word->text);
    g_autoptr(GArray) pieces = analyser_split(slice_of(disguised));
    for (guint i = 0; i < pieces->len; i++) {
        Slice piece = g_array_index(pieces, Slice, i);
        uint8_t flags = analyser_flags(piece);
        piece.data = word->text.data + (piece.data - disguised);
        bool beside_character = is_character(pieces, i - 1) || is_character(pieces, i + 1);
        if (!(flags & FORM_TOKEN)) {
            analyser_fold(piece, word->gap);
        } else if (!beside_character || !slice_equal(piece, slice_of("*"))) {
            add_token(word, piece, flags);
        } else if (i > 0 && i + 1 < pieces->len) {
            /* A star at either end is ignored, because these scripts match inside words anyway. */
            query_builder_fail(word->builder, piece.data,
                               "* cannot stand inside a script without spaces; "
                               "put the parts in quotes with a distance, as in \"特斯拉 工厂\"~5");
        }
    }
}

static void make_fuzzy(QueryWord *word, const char *tilde, unsigned edits)
{
    Atom *atom = &g_array_index(word->atoms, Atom, word->first);
    if (word->atoms->len != word->first + 1 || atom->kind != ATOM_TERM || word->modifiers.exact)
        query_builder_fail(word->builder, tilde,
                           "~ allows edits in one plain word, as in zelensky~1; "
                           "for words near each other, quote them: \"fed cuts\"~3");
    else if (edits > LIMIT_FUZZY_DISTANCE)
        query_builder_fail(word->builder, tilde, "at most %d edits are allowed; try ~1 or ~2",
                           LIMIT_FUZZY_DISTANCE);
    else if (g_utf8_strlen(atom->term.data, -1) > LIMIT_FUZZY_CHARACTERS)
        query_builder_fail(word->builder, tilde, "~ takes a word of at most %d characters",
                           LIMIT_FUZZY_CHARACTERS);
    atom->kind = ATOM_FUZZY;
    atom->edits = edits;
}

/* Takes a final `~N` off the word, and returns where it was or NULL. */
static const char *take_edits(QueryWord *word, unsigned *edits)
{
    const char *end = word->text.data + word->text.length;
    const char *tilde = memrchr(word->text.data, '~', word->text.length);
    if (!tilde || tilde == word->text.data)
        return NULL;
    if (!phrase_read_number((Slice){tilde + 1, (size_t)(end - tilde - 1)}, edits))
        return query_builder_fail(word->builder, tilde,
                                  "~ needs a whole number of edits, as in zelensky~1");
    word->text.length = (size_t)(tilde - word->text.data);
    return tilde;
}

/* Appends the atoms of one word. A word that is all punctuation has none. */
static void add_word(QueryBuilder *builder, Slice text, Modifiers modifiers, GArray *atoms)
{
    const char *end = text.data + text.length;
    Modifiers prefixed = modifiers;
    for (const char *rest = text.data; modifiers_take_prefix(&prefixed, &rest) && rest < end;) {
        modifiers = prefixed;
        text = (Slice){rest, (size_t)(end - rest)};
    }
    if (modifiers.exact && modifiers.stem)
        query_builder_fail(builder, text.data,
                           "= and stem: contradict each other; keep one of them");

    g_autoptr(GString) gap = g_string_new(NULL);
    QueryWord word = {builder, text, modifiers, atoms, atoms->len, 0, gap};
    unsigned edits = 0;
    const char *tilde = take_edits(&word, &edits);
    add_pieces(&word);
    if (atoms->len == word.first)
        return;
    Atom *last = &g_array_index(atoms, Atom, atoms->len - 1);
    last->after = symbols_at_start(builder, gap);
    last->ends_word = modifiers.whole && (word.previous & FORM_CHARACTER);
    if (tilde)
        make_fuzzy(&word, tilde, edits);
}

/* Moves `atoms` into a new node. */
static QueryNode *make_node(QueryBuilder *builder, QueryNodeKind kind, const char *source,
                            GArray *atoms)
{
    QueryNode *node = query_builder_node(builder, kind, source);
    node->atoms = arena_copy(&builder->query->arena, atoms->data, atoms->len * sizeof(Atom));
    node->atom_count = atoms->len;
    g_array_set_size(atoms, 0);
    bool findable = false;
    for (Atom *atom = node->atoms; atom < node->atoms + node->atom_count; atom++) {
        atom->index = builder->query->atom_count++;
        atom->has_boundary_rules = atom->join != JOIN_ANYHOW || atom->between || atom->before ||
                                   atom->after || atom->starts_word || atom->ends_word;
        findable |= atom->kind != ATOM_ANY;
    }
    if (!findable)
        node->atoms[0].kind = ATOM_PATTERN;
    return node;
}

static QueryNode *make_phrase(QueryBuilder *builder, const char *source, GArray *atoms,
                              TextFields fields)
{
    QueryNode *node = make_node(builder, NODE_PHRASE, source, atoms);
    node->fields = fields;
    return node;
}

/* Returns the next run of characters other than spaces in [*at, end), or an empty one at the
 * end. */
static Slice next_word(const char **at, const char *end)
{
    while (*at < end && g_unichar_isspace(g_utf8_get_char(*at)))
        *at = g_utf8_next_char(*at);
    const char *begin = *at;
    while (*at < end && !g_unichar_isspace(g_utf8_get_char(*at)))
        *at = g_utf8_next_char(*at);
    return (Slice){begin, (size_t)(*at - begin)};
}

QueryNode *phrase_parse(QueryBuilder *builder, Slice text, Modifiers modifiers, unsigned slop)
{
    g_autoptr(GArray) atoms = g_array_new(false, false, sizeof(Atom));
    g_autoptr(GPtrArray) loose = g_ptr_array_new();
    unsigned words = 0;
    const char *at = text.data;
    for (Slice word; (word = next_word(&at, text.data + text.length)).length > 0;) {
        guint before = atoms->len;
        add_word(builder, word, modifiers, atoms);
        words += atoms->len > before;
        if (slop > 0 && atoms->len > 0)
            g_ptr_array_add(loose, make_phrase(builder, word.data, atoms, modifiers.fields));
    }
    if (words == 0)
        query_builder_fail(builder, text.data,
                           "there is no word here to look for; join terms with AND or OR, "
                           "or quote a whole name, as in \"Johnson & Johnson\"");
    if (builder->mistake)
        return NULL;
    if (loose->len > 1) {
        QueryNode *near =
            query_builder_parent(builder, NODE_NEAR, (QueryNode **)loose->pdata, loose->len);
        near->slop = slop;
        near->ordered = true;
        return near;
    }
    QueryNode *phrase =
        slop > 0 ? loose->pdata[0] : make_phrase(builder, text.data, atoms, modifiers.fields);
    phrase->words = words;
    return phrase;
}

Slice phrase_unescape(QueryBuilder *builder, Slice text)
{
    g_autoptr(GString) value = g_string_new(NULL);
    for (size_t i = 0; i < text.length; i++) {
        i += text.data[i] == '\\' && i + 1 < text.length;
        g_string_append_c(value, text.data[i]);
    }
    return keep(builder, value->str, value->str + value->len);
}

QueryNode *phrase_parse_label(QueryBuilder *builder, Slice text, Modifiers modifiers)
{
    if (modifiers.exact || modifiers.stem || modifiers.whole)
        return query_builder_fail(builder, text.data,
                                  "the source and tags match whole values in any case; "
                                  "leave out =, stem: and word:");
    g_autoptr(GString) term = g_string_new(NULL);
    analyser_label_term((Label){modifiers.label, phrase_unescape(builder, text)}, term);
    Atom atom = {.kind = strchr(term->str, '*') ? ATOM_PATTERN : ATOM_TERM,
                 .term = keep(builder, term->str, term->str + term->len)};
    if (analyser_label_of(atom.term).value.length == 0)
        return query_builder_fail(builder, text.data,
                                  "the value is empty; NOT %s:* finds the stories that have none",
                                  modifiers.label.data);
    g_autoptr(GArray) atoms = g_array_new(false, false, sizeof(Atom));
    g_array_append_val(atoms, atom);
    return make_node(builder, NODE_LABEL, text.data, atoms);
}
