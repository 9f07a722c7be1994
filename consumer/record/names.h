/* The roles of a record's fields, and the names that feeds give them. */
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
    ROLE_NAMED_COUNT,            /* users can name the roles above */
    ROLE_DAY = ROLE_NAMED_COUNT, /* the date, for a time that is only a clock */
    ROLE_SUMMARY,                /* what completes a body that the feed cut short */
    ROLE_COUNT,
} Role;

#define ROLE_BIT(role) (1U << (role))
#define ROLES_OF_TEXT (ROLE_BIT(ROLE_TITLE) | ROLE_BIT(ROLE_BODY))

/* As users write it. `role` is below ROLE_NAMED_COUNT. */
const char *role_name(Role role);

/* ROLE_COUNT if there is none of that name. */
Role role_named(const char *name);

typedef enum {
    NAME_GROUP = 1 << 0, /* an object whose fields count as the record's own */
    NAME_LIST = 1 << 1,  /* where a reply keeps its records */
    NAME_VALUE = 1 << 2, /* the field that stands for its whole object, as in source.name */
} NameTraits;

typedef struct {
    uint16_t roles;            /* of ROLE_BIT */
    uint8_t traits;            /* NameTraits */
    uint8_t ranks[ROLE_COUNT]; /* for each of `roles`; of two fields, the lower wins */
} NameMeaning;

/* Ignores letter case, spaces and punctuation. It searches every list: remember its answers. */
NameMeaning name_meaning(Slice name);
