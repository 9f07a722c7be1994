/* The sentence templates of the generated feed, from templates.ini, which explains its own layout.
 */
#pragma once

#include <glib.h>

typedef struct Templates Templates;

Templates *templates_new(void);
void templates_free(Templates *templates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Templates, templates_free)

/* Borrows the alternatives of a key, ending with NULL: the subject's own if it has the key, and
 * otherwise the common ones. Returns NULL if there is no such key. `subject` may be NULL. */
const char *const *templates_list(const Templates *templates, const char *subject, const char *key);

/* Returns a new string: one of the key's alternatives, chosen at random, with its slots filled and
 * its first letter capitalised. */
char *templates_render(const Templates *templates, const char *subject, const char *key,
                       GRand *random);
