/* The roles that a record's fields can play, and the field names that suggest each role. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

typedef enum {
    ROLE_TIME,
    ROLE_SOURCE,
    ROLE_URL,
    ROLE_TITLE,
    ROLE_BODY,
    ROLE_INDUSTRY,
    ROLE_HOST,
    ROLE_LANG,
    ROLE_ID,
    ROLE_UPDATED,
    ROLE_DELETED,
    ROLE_NAMED_COUNT,            /* --field can name the roles with lower numbers */
    ROLE_DAY = ROLE_NAMED_COUNT, /* the date, for a time that is only a clock */
    ROLE_SUMMARY,                /* a description that completes a truncated body */
    ROLE_RECORD_ID,              /* a plain `id`, which may be a story's or only a row's number */
    ROLE_COUNT,
} Role;

#define ROLE_BIT(role) (1U << (role))
#define ROLES_OF_TEXT (ROLE_BIT(ROLE_TITLE) | ROLE_BIT(ROLE_BODY))

/* The role's name in --field. `role` must be below ROLE_NAMED_COUNT. */
const char *role_name(Role role);

/* Returns the role with that name, or ROLE_COUNT if there is none. */
Role role_named(const char *name);

typedef enum {
    NAME_GROUP = 1 << 0,   /* an object whose fields count as the record's own */
    NAME_LIST = 1 << 1,    /* the field in which an API reply lists its records */
    NAME_VALUE = 1 << 2,   /* the member that represents its object, as in source.name */
    NAME_SUMMARY = 1 << 3, /* a text that introduces the story, such as a subtitle */
    NAME_MORE_TEXT =
        1 << 4,          /* an object whose texts are the story's, but whose other fields are not */
    NAME_TWEET = 1 << 5, /* only tweets have it */
    NAME_JETSTREAM = 1 << 6, /* only the events of Bluesky's Jetstream have it */
    NAME_WRAPPER = 1 << 7,   /* a NAME_GROUP, but only in a record that has no time outside it */
    NAME_TEXT_PART = 1 << 8, /* within a body that is an object, a member that holds its text */
    NAME_UTC_TIME = 1 << 9, /* the time in UTC, beside a `date` that is local and does not say so */
    NAME_LAST_TEXT = 1 << 10, /* the body of a post that has no other text, but else a remark */
    NAME_BINLOG = 1 << 11,    /* the events of Maxwell and Canal have it */
} NameTraits;

/* Names that format 1 did not know have this rank or a greater one, which loses to any name that it
 * knew, however deeply that is nested. */
enum {
    RANK_AFTER_FORMAT_1 = 192
};

typedef struct {
    uint16_t roles;            /* the ROLE_BIT of each role that the name suggests */
    uint16_t traits;           /* NameTraits */
    uint8_t ranks[ROLE_COUNT]; /* by role; if two fields compete, the lower rank wins */
} NameMeaning;

/* Whether the field is a heading or a summary, which goes before the story itself. */
static inline bool name_introduces_story(NameMeaning meaning)
{
    return (meaning.traits & NAME_SUMMARY) || (meaning.roles & ROLE_BIT(ROLE_TITLE));
}

/* Looks up a field name, ignoring letter case, spaces and punctuation. It searches every list of
 * names, so cache the result (see NameMemo). */
NameMeaning name_meaning(Slice name);
