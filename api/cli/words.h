/* Reads the words of a command line. GOption cannot, because a query may begin with a dash. Every
 * failure is ERROR_USAGE. */
#pragma once

#include "api/command/command.h"

/* `words` is an array of strings. Takes the command's name out of it; options may stand before the
 * name. Returns NULL without an error if there is no name. */
const Command *words_take_command(GPtrArray *words, const Command *const *commands, GError **error);

/* Whether `--NAME`, or `-LETTER`, stands before any `--`. */
bool words_have_flag(const GPtrArray *words, const char *name, char letter);

/* Adds the options and positional values in `words` to `arguments`. For a command that takes a
 * query, a word that begins with one dash is a query. */
bool words_parse(const GPtrArray *words, Arguments *arguments, GError **error);
