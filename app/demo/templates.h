/* The words of the generated feed, from templates.ini, which explains its own layout. */
#pragma once

#include <glib.h>

typedef struct Templates Templates;

Templates *templates_new(void);
void templates_free(Templates *templates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Templates, templates_free)

/* The alternatives of a key, for `subject` or else for all; NULL if there is no such key. Borrowed,
 * and ends with NULL. `subject` may be NULL. */
const char *const *templates_list(const Templates *templates, const char *subject, const char *key);

/* One of them, chosen at random, with its slots filled and a capital, as a new string. */
char *templates_render(const Templates *templates, const char *subject, const char *key, GRand *random);
