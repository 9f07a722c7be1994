/* Finds the field that plays each role in a parsed record. */
#pragma once

#include "base/buffer.h"
#include "consumer/json/dom.h"
#include "consumer/record/rules.h"

enum {
    NAME_MEMO_SLOTS = 1024,
    FIELDS_MOST_TEXTS = 16,
};

/* A cache of name_meaning, keyed by JsonNode.key_hash, so that each field name is looked up once
 * however the records vary in shape. A zeroed NameMemo is empty. One thread uses it at a time. */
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
    unsigned present;         /* ROLE_BIT of each role that has a field, even an empty one */
    bool has_other_text;      /* some string has no role */
    bool has_list;            /* some array has a name that APIs use for a list of records */
    bool withdrawn;           /* some deletion flag is set */
    bool is_flattened_change; /* it has the `__deleted` or `__op` that Debezium adds to a row */
    uint16_t traits;          /* the NameTraits of all its fields */

    const JsonNode *utc_time;  /* the field with NAME_UTC_TIME, or NULL */
    const JsonNode *last_text; /* the field with NAME_LAST_TEXT, or NULL */

    uint16_t groups; /* the NameTraits of the objects whose fields were taken as the record's */
    uint16_t ranks[ROLE_COUNT]; /* of `nodes` */
    unsigned replaced;          /* ROLE_BIT of each role whose first choice was replaced */
    size_t text_count;

    /* The fields that may hold some of the story's text, in the record's order. To save time,
     * neither `texts` nor `format1_nodes` is cleared between records. */
    const JsonNode *texts[FIELDS_MOST_TEXTS];
    const JsonNode *format1_nodes[ROLE_COUNT]; /* set only for the roles in `replaced` */
} Fields;

void fields_find(Fields *fields, const JsonNode *record, const Rules *rules, NameMemo *memo);

/* Gives `role` to `field`, which may be NULL, in place of the one that was found. */
void fields_replace(Fields *fields, Role role, const JsonNode *field);

/* Passes over the field that plays `role`, because its value is of no use, and finds the next best.
 * There is none for a role that --field names. */
void fields_pass_over(Fields *fields, Role role, const JsonNode *record, const Rules *rules,
                      NameMemo *memo);

/* The field that played `role` for the releases that wrote format 1, or NULL. */
const JsonNode *fields_format1(const Fields *fields, Role role);

/* Adds a field to `texts`, unless it is NULL or there is no room. */
void fields_add_text(Fields *fields, const JsonNode *field);

/* Whether the value is one that databases and spreadsheets write for "no value". */
bool field_is_placeholder(const JsonNode *value);

/* Returns the scalar that represents `node`: the node itself, an array's first item that has a
 * value, or an object's member such as `name`. Returns NULL if there is none, if it is blank, or if
 * `node` is NULL. */
const JsonNode *field_value(const JsonNode *node, NameMemo *memo);

/* The last member of that exact name, or NULL. */
const JsonNode *field_named(const JsonNode *object, const char *name);

/* The text of that member. It is empty if there is none, or if `object` is NULL. */
Slice field_text(const JsonNode *object, const char *name);

/* Follows a path such as `a.b.c`, preferring names whose letter case matches. At an array, a
 * numeric step selects an item, and any other step is tried on every item. Returns the first field
 * found. If `all` is not NULL, a pointer to every field found is appended to it. */
const JsonNode *field_at(const JsonNode *record, const char *path, Buffer *all);

/* The record's field names, joined by commas, for a message. Free it with g_free. */
char *fields_list(const JsonNode *record);
