/* The words of the generated feed, from phrasebook.ini, which explains its own layout. */
#pragma once

#include <glib.h>

typedef struct Phrasebook Phrasebook;

Phrasebook *phrasebook_new(void);
void phrasebook_free(Phrasebook *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Phrasebook, phrasebook_free)

/* The alternatives of a key, for `subject` or else for all; NULL if there is no such key. Borrowed,
 * and ends with NULL. `subject` may be NULL. */
const char *const *phrasebook_list(const Phrasebook *book, const char *subject, const char *key);

/* One of them, chosen at random, with its slots filled and a capital, as a new string. */
char *phrasebook_say(const Phrasebook *book, const char *subject, const char *key, GRand *random);
