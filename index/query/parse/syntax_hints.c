#include "index/query/parse/syntax_hints.h"

#include "index/text/character.h"

#include <pthread.h>

enum {
    FULL_WIDTH_OFFSET = u'！' - '!',
    ANY_TERM = PLACE_WORD | PLACE_VALUE,
    /* This many characters after a word are enough to tell what follows it. */
    FOLLOWING_CHARACTERS = 8,
};

#define DISTANCE "write a NEAR/5 b, or \"a b\"~5 to keep the order"
#define SAME_SENTENCE "sentences and paragraphs cannot be asked for; write a NEAR/15 b"
#define NO_FUNCTIONS                                                                               \
    "there is no such operator; write title:(a), =Word for exact case, or a NEAR/5 b, and put a "  \
    "space before a bracket that opens a group"
#define REPEATS "to ask for several matches, write atleast3(oil), with no space before the bracket"
#define NO_RANGES "there are no ranges or comparisons; for times, give --from and --to"
#define OPERATORS "the operators are AND, OR, NOT, EXCEPT and NEAR/5, with a space on each side"

/* A pattern is matched against the word, a new line, and the first characters after the word. The
 * first rule that matches gives the advice. A pattern takes time linear in the word's length. */
static const struct {
    unsigned places;
    const char *pattern;
    const char *advice; /* NULL if the word only looks like syntax */
} RULES[] = {
    /* Names. A capital alone does not tell one from a truncation such as Ukrain!, so the well-known
     * ones are listed. */
    {PLACE_WORD, "(?i)^(yahoo!\\w*|(wham|jeopardy|yum|joomla|ok|e)!|p!nk)('s)?,?\n", NULL},
    {PLACE_WORD, "^((Hello|Hola|Mia|Now|Panic)!|Guess\\?|¡\\pL++!)\n", NULL},
    /* Tickers, amounts and addresses */
    {PLACE_WORD, "^([A-Z]++=[FX]\n|[A-Z]{3}=\n(?! ?[(\"])|<\\w*+\\.[A-Za-z]++>\n)", NULL},
    {PLACE_WORD, "(?i)^(usd|aud|aus|cad|can|nzd|hkd|sgd|ntd|twd|mop|mex|mxn)\\$\\d", NULL},
    {PLACE_WORD, "^(/[ru]/\\w++\n|[-\\w]++(\\.[-\\w]++)++/[^|^&\n]*+(&\\w[^|\n]*+)?\n)", NULL},
    {PLACE_WORD, "^\\p{Lo}*+【\\p{Lo}++】\\p{Lo}*+\n", NULL},
    /* Prose */
    {PLACE_BETWEEN, "(?i)^w[2489]\n +(form|tax)", NULL},
    {PLACE_BETWEEN, "(?i)^adj\n +(eps|ebit|net\\b|profit|earning|operat|loss)", NULL},
    {PLACE_IN_CAPITALS, "^(WITH|NEXT|BEFORE|AFTER|AROUND)\n +[A-Z]", NULL},
    {PLACE_IN_QUESTION, "^\\w++\\?\n$", NULL},

    /* Lucene, Google and SQL */
    {ANY_TERM, "^.*\\|", "write OR, with a space on each side, instead of |"},
    {ANY_TERM, "^.*&&", "write AND, with a space on each side, instead of &&"},
    {ANY_TERM, "^.*\\^", "terms cannot be boosted; leave out the ^ and its number"},
    {ANY_TERM, "^[\\[{].*\n TO |^.*\\d\\.\\.\\d", NO_RANGES},
    {ANY_TERM, "^/.*/\n", "there are no regular expressions; use * and ?"},
    {PLACE_VALUE, "^[<>]", NO_RANGES},
    {PLACE_VALUE, "^.*~\\d*\n", "the source and tags match whole values; use * instead of ~"},
    {PLACE_WORD, "^.*(\\pL\\pL\\.[*+]|\\\\)",
     "there are no regular expressions or escapes; use * and ?"},
    {PLACE_WORD, "^\\*:\\*\n", "write * alone for every story"},
    {PLACE_WORD, "^!", "to leave stories out, write NOT or - instead of !"},
    {PLACE_WORD, "^~", "~ goes straight after a word or a quote, as in zelensky~1 or \"a b\"~5"},
    {PLACE_WORD, "^-.", "to leave stories out, put the - before the prefix, as in -title:oil"},
    {PLACE_WORD, "^[–—−‐‑‒―]", "to leave stories out, write NOT or a plain - instead of this dash"},

    /* Proximity in LexisNexis, Factiva, Westlaw, ProQuest, EBSCO, Ovid, Google and GDELT */
    {PLACE_WORD, "(?i)^((not)?(w|n|pre)?/|\\+)(s|p|seg|sent|para|sentence|paragraph)\n",
     SAME_SENTENCE},
    {PLACE_WORD,
     "(?i)^(not_?)?(n|w|p|pre|o?near|adj|next|around|within|same|sent|para|before|after|dist)?"
     "/(\\d{1,3}f?|1000|n)\n",
     DISTANCE},
    {PLACE_WORD, "^(\\d\\d?[NW]\n\\) +\\S|@\\d\\d?\n|#\\d+\n\\()", DISTANCE},
    {PLACE_WORD, "(?i)^(o?near|adj|around|within)[=~.]?\\d{1,3}\n|^(o?near|around)\n\\(", DISTANCE},
    {PLACE_WORD, "^O?NEAR\n", "NEAR needs a distance, as in NEAR/5"},
    {PLACE_BETWEEN, "(?i)^([nw]([1-9]|1\\d|[2-5][05])|\\+\\d+|adj|onear)\n", DISTANCE},
    {PLACE_BETWEEN, "^(NEXT|PRE|AROUND|WITHIN|BEFORE|AFTER|FOLLOWED_?BY)\n", DISTANCE},
    {PLACE_BETWEEN, "^(SAME|WITH|SENTENCE|PARAGRAPH)\n", SAME_SENTENCE},
    {PLACE_FIELD, "(?i)^(o?near|adj|around|within)\\d*\n", DISTANCE},
    {PLACE_WORD, "^\\+(?!\\d)", "every term is required already; leave out the +"},

    /* Other Boolean operators */
    {PLACE_WORD, "(?i)^(and_?not|not_?near|and/or)\n", OPERATORS},
    {PLACE_WORD, "^.*\\p{Han}(AND|OR|NOT)\\p{Han}", OPERATORS},
    {PLACE_WORD, "^[a-zA-Z]{2,}+(;|,[a-zA-Z]++,)[a-zA-Z]", OPERATORS},
    {PLACE_BETWEEN, "(?i)^but\n +not\\b", "write NOT alone instead of BUT NOT"},
    {PLACE_BETWEEN, "^(XOR|NOR|MINUS|UND|ODER|NICHT|OU|SAUF|И|ИЛИ|НЕ|或|或者|且|并且|和|与|非)\n",
     OPERATORS},

    /* Truncation and wildcards */
    {PLACE_WORD, "^.*!", "the wildcard is *, as in uncertain*, and not !"},
    {PLACE_WORD, "^.*\\pL{3}\\$", "the wildcard is *, as in bank*, and not $"},
    {PLACE_WORD, "^%(?!\\d)|^\\D*\\pL%", "the wildcard is *, as in *medic*, and not %"},
    {PLACE_WORD, "^[^#\n]*[a-zA-Z]#[a-zA-Z]", "the wildcard for one character is ?, as in wom?n"},
    {PLACE_WORD, "^(?!.*://)(\\?|.*(\\?\n|\\p{Han}\\?))",
     "? stands for a character only inside a word, as in wom?n; at an end, write *"},

    /* Fields and functions */
    {PLACE_WORD, "(?i)^(atleast/?\\d+|freq[/=]\\d+)\n|^atleast\n\\(", REPEATS},
    {PLACE_WORD, "(?i)^hlead\n", "write lead:oil, for the title or the first two sentences"},
    {PLACE_WORD, "(?i)^(allcaps|nocaps)\n", NO_FUNCTIONS},
    {PLACE_WORD, "(?i)^(title|headline|byline|body|caps)\n\\(", NO_FUNCTIONS},
    /* A name and its ticker, as in Apple(AAPL), are no function. */
    {PLACE_WORD, "^(?![A-Z][a-z]++\n\\([A-Z]++[).:])#?[a-zA-Z][-\\w]*+\n\\(", NO_FUNCTIONS},
    {PLACE_WORD, "^.+\\.(ti|ab|tw|mp|kw)(,\\w\\w)*+\\.\n", "write title:oil or body:oil"},
    {PLACE_WORD, "^(HEADLINE|BYLINE|CAPS|PLURAL|SINGULAR|TITLE(-ABS(-KEY)?)?)\n +\\(",
     NO_FUNCTIONS},
    {PLACE_FIELD, "(?i)^(atleast|repeat)\\d+\n", REPEATS},
    {PLACE_FIELD, "(?i)^hlead\n", "write lead: instead"},
    {PLACE_FIELD, "(?i)^(all)?intitle\n", "write title: instead"},
    {PLACE_FIELD, "(?i)^(all)?intext\n", "write body: instead"},
    {PLACE_FIELD, "(?i)^(all)?inurl\n", "write host: instead, as in host:*.co.uk"},
    {PLACE_WORD, "^.+[<>]=?-?\\d", NO_RANGES},
    {PLACE_WORD, "^.*[][{}<>【】〔〕〖〗]",
     "a group takes ( ), a phrase takes \" \", and exact case is =Word"},
    {PLACE_WORD, "^(?!.*://).+=",
     "a field takes a colon, as in title:oil, and a watch's name is no part of its query"},
    {PLACE_WORD, "^/", DISTANCE},
};

static GRegex *compiled[G_N_ELEMENTS(RULES)];

static void compile_rules(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        compiled[i] = g_regex_new(RULES[i].pattern, G_REGEX_NEWLINE_LF, 0, NULL);
}

/* Appends `text` with full-width forms as ASCII, but for the marks that end or join the clauses of
 * Chinese and Japanese. */
static void append_narrowed(GString *out, Slice text)
{
    bool follows_unspaced = false;
    for (const char *at = text.data; at < text.data + text.length; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool is_prose = follows_unspaced && g_utf8_strchr("！？：～", -1, character);
        bool narrows = character >= u'！' && character <= u'～' && !is_prose;
        g_string_append_unichar(out, narrows ? character - FULL_WIDTH_OFFSET : character);
        follows_unspaced = is_prose || character_class(character) == CHARACTER_UNSPACED;
    }
}

/* Whether the word holds a piece of this language's own syntax, typed in full width. */
static bool has_wide_syntax(Slice word, const char *narrowed)
{
    return strncmp(word.data, narrowed, word.length) != 0 &&
           g_regex_match_simple(
               "(?i)^((and|or|not)\n|near/|[-=\"]|[a-z]+:(?!//)|.*(\\*|[a-z]~\\d|[a-z]\\?))",
               narrowed, G_REGEX_NEWLINE_LF, 0);
}

static Slice following(Slice word)
{
    const char *begin = word.data + word.length;
    const char *end = begin;
    for (int i = 0; i < FOLLOWING_CHARACTERS && *end; i++)
        end = g_utf8_next_char(end);
    return (Slice){begin, (size_t)(end - begin)};
}

unsigned syntax_places_of(const char *query)
{
    bool is_question = g_regex_match_simple(
        "(?i)^\\s*(who|what|when|where|which|why|how|is|are|will|does|did|can)\\s", query, 0, 0);
    return (is_question ? PLACE_IN_QUESTION : 0) |
           (strpbrk(query, G_CSET_a_2_z) ? 0 : PLACE_IN_CAPITALS);
}

const char *syntax_hint(Slice word, unsigned places)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_rules);
    g_autoptr(GString) subject = g_string_new(NULL);
    append_narrowed(subject, word);
    g_string_append_c(subject, '\n');
    if ((places & PLACE_WORD) && has_wide_syntax(word, subject->str))
        return "write operators and wildcards in half-width characters";
    append_narrowed(subject, following(word));
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        if ((RULES[i].places & places) && g_regex_match(compiled[i], subject->str, 0, NULL))
            return RULES[i].advice;
    return NULL;
}
