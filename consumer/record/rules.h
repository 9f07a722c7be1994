/* A feed's options, checked and in the form that decoding needs. They never change once made. */
#pragma once

#include "consumer/record/input_format.h"
#include "consumer/record/names.h"
#include "index/corpus.h"
#include "index/time/parse.h"

typedef struct {
    char *name;
    char *path;
} TagRule;

/* One part of --key: a role, or else the field at `path`. With both, the role stands in for a field
 * that is missing. */
typedef struct {
    Role role;
    char *path;
} KeyPart;

typedef struct {
    Corpus corpus;
    char *paths[ROLE_NAMED_COUNT]; /* of --field; NULL where names are recognised */
    unsigned named_roles;          /* ROLE_BIT of each that has a path */
    GArray *tags;                  /* of TagRule */
    GArray *key;                   /* of KeyPart; empty for the usual identity */
    uint8_t flags;                 /* RecordFlags of every record */
    TimeRules time;
    bool has_default_time;
    bool default_is_now;
    int64_t default_time;
    char *encoding;       /* NULL for UTF-8 */
    uint64_t fingerprint; /* equal for equal options */
} Rules;

/* On failure too, release them with rules_clear. */
bool rules_init(Rules *rules, const InputOptions *options, GError **error);
void rules_clear(Rules *rules);

/* Borrowed from the feed. */
const Rules *input_format_rules(const InputFormat *input_format);

/* ROLE_BIT of each role that a field of this name, at the top of a record, would have. */
unsigned rules_roles_of(const Rules *rules, Slice name);
