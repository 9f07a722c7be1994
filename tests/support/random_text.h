/* Seeded text made of everything that the analyser treats specially. */
#pragma once

#include <glib.h>

/* Up to `fragments_max` fragments, to g_free. */
char *random_text(GRand *random, int fragments_max);
