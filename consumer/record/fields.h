/* Finds the field that plays each role in a parsed record. */
#pragma once

#include "base/buffer.h"
#include "consumer/json/dom.h"
#include "consumer/record/rules.h"

enum {
    NAME_MEMO_SLOTS = 1024
};

/* What the names seen so far mean, by JsonNode.key_hash, so that each is looked up once and records
 * may vary in shape at no cost. Zero it to begin. One thread uses it at a time. */
typedef struct {
    size_t count;
    struct {
        uint64_t hash; /* 0 if the slot is free */
        NameMeaning meaning;
    } slots[NAME_MEMO_SLOTS];
} NameMemo;

NameMeaning name_memo_get(NameMemo *memo, const JsonNode *field);

typedef struct {
    const JsonNode *nodes[ROLE_COUNT]; /* the best field that has a value, or NULL */
    unsigned present;    /* ROLE_BIT of each role that has a field, even an empty one */
    bool has_other_text; /* some string has no role */
    bool has_list;       /* some array is named as a reply's records are */
} Fields;

void fields_find(Fields *fields, const JsonNode *record, const Rules *rules, NameMemo *memo);

/* The string, number or boolean that stands for `node`: itself, an array's first item, an object's
 * name. NULL if that is missing or blank, or if `node` is NULL. */
const JsonNode *field_value(const JsonNode *node, NameMemo *memo);

/* The last member of that exact name, or NULL. */
const JsonNode *field_named(const JsonNode *object, const char *name);

/* Follows `a.b.c`, preferring the exact letter case. A step into an array is an index, or else goes
 * through every item. Returns the first field found, and pushes all, as pointers, onto `all` unless
 * that is NULL. */
const JsonNode *field_at(const JsonNode *record, const char *path, Buffer *all);

/* The record's field names, joined by commas, for a message. Free it with g_free. */
char *fields_list(const JsonNode *record);
