/* Snowball's English stemmer. One thread uses it at a time. */
#pragma once

#include "base/slice.h"

#include <glib.h>
#include <libstemmer.h>

typedef struct sb_stemmer Stemmer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stemmer, sb_stemmer_delete)

static inline Stemmer *stemmer_new(void)
{
    return sb_stemmer_new("english", "UTF_8");
}

/* The stem of a folded word, valid until the next call. */
static inline Slice stemmer_stem(Stemmer *stemmer, Slice word)
{
    const sb_symbol *stem =
        sb_stemmer_stem(stemmer, (const sb_symbol *)word.data, (int)word.length);
    return (Slice){(const char *)stem, (size_t)sb_stemmer_length(stemmer)};
}
