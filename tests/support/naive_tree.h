/* What naive_queries.c, which makes up stories and queries, shares with naive_matcher.c. */
#pragma once

#include "tests/support/naive_queries.h"

enum {
    CHILDREN_MAX = 4
};

/* The last three are characters of a script without spaces. */
static const struct {
    const char *spelling, *term, *stem;
} WORDS[] = {
    {"oil", "oil", "oil"},        {"Oil", "oil", "oil"},
    {"gas", "gas", "gas"},        {"rise", "rise", "rise"},
    {"rising", "rising", "rise"}, {"Rísing", "rising", "rise"},
    {"loss", "loss", "loss"},     {"losses", "losses", "loss"},
    {"soared", "soared", "soar"}, {"crisis", "crisis", "crisi"},
    {"o<b>il", "oil", "oil"},     {"125", "125", "125"},
    {"2.125", "2.125", "2.125"},  {"1,125", "1125", "1125"},
    {"Пётр", "петр", "петр"},     {"петр", "петр", "петр"},
    {"上", "上", "上"},           {"经", "经", "经"},
    {"經", "经", "经"},
};

typedef enum {
    PLAIN,
    EXACT,
    PREFIX,
    INFIX,
    FUZZY,
    STEM,
    DOLLAR,
    ANY,
    SHAPES
} Shape;
typedef enum {
    PHRASE,
    LOOSE,
    NEAR,
    OR,
    AND,
    EXCEPT,
    AT_LEAST,
    NOT,
    FILTER,
    SOURCE,
    TONE,
    EVERYTHING,
    KINDS
} Kind;

typedef enum {
    TITLE,
    BODY,
    ANYWHERE,
    LEAD,
    BODY_LEAD,
    SCOPES
} Scope;

struct NaiveQuery {
    Kind kind;
    int count;
    NaiveQuery *children[CHILDREN_MAX];
    int words[CHILDREN_MAX];
    Shape shapes[CHILDREN_MAX];
    const char *joins[CHILDREN_MAX]; /* before each word: " ", "&", or "" between characters */
    Scope scope;
    int number;    /* slop, source, sign, or one less than the matches needed */
    bool is_watch; /* it is written as watch:NAME */
};

/* It lives from naive_start to naive_finish. */
extern SentenceScorer *naive_scorer;
