/* The lexicons that a data directory keeps, in `state/lexicons`, and the tone model that they make.
 * Every process that reads the directory scores with that model. Any thread may call these. */
#pragma once

#include "index/tone/tone.h"

/* One file as it was given. */
typedef struct {
    char *name; /* without its folder */
    GBytes *contents;
} Lexicon;

/* An empty array that owns its Lexicons. */
GPtrArray *lexicons_new(void);
void lexicons_add(GPtrArray *lexicons, const char *path, Slice contents);

/* Reads the files of a list that ends with NULL. An error names the faulty file and line. */
GPtrArray *lexicons_load(const char *const *paths, GError **error);

/* A new model. It fails on a faulty entry. */
ToneModel *lexicons_model(const GPtrArray *lexicons, GError **error);

/* The lexicons that the directory keeps. The array is empty if there are none. */
GPtrArray *lexicons_read(const char *directory, GError **error);

/* Replaces them, unless they are the same already. */
bool lexicons_write(const char *directory, const GPtrArray *lexicons, GError **error);

/* Changes whenever the directory's lexicons do. */
uint64_t lexicons_stamp(const char *directory);

/* A reference to the directory's model. It is made again only when the lexicons have changed. */
ToneModel *lexicons_directory_model(const char *directory, GError **error);
