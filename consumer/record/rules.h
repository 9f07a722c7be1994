/* InputOptions, checked and converted to the form that decoding needs. Rules never change once they
 * are initialised. */
#pragma once

#include "consumer/record/names.h"
#include "consumer/record/options.h"
#include "index/corpus.h"
#include "index/time/parse.h"

typedef struct {
    char *name;
    char *path;
} TagRule;

/* One part of --key. It is a role, or the field at `path` if `role` is ROLE_COUNT. If both are set,
 * the role is used when the field is missing. */
typedef struct {
    Role role;
    char *path;
} KeyPart;

typedef struct Rules {
    Corpus corpus;
    char *paths[ROLE_NAMED_COUNT]; /* from --field; NULL for a role that is found by name */
    unsigned named_roles;          /* the ROLE_BIT of each role that has a path */
    GPtrArray *more_bodies;        /* the paths of each --field body but the last */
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

/* Call rules_clear afterwards, even if this fails. */
bool rules_init(Rules *rules, const InputOptions *options, GError **error);
void rules_clear(Rules *rules);

/* Returns the ROLE_BIT of each role that a top-level field with this name would play. */
unsigned rules_roles_of(const Rules *rules, Slice name);
