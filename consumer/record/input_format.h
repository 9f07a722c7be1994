/* An InputFormat says how the records of one topic, replay or request are read: which fields play
 * which role, how times are written, and what identifies a story. It also pools the decoders that
 * read them. */
#pragma once

#include "consumer/record/options.h"
#include "index/corpus.h"

#include <glib.h>
#include <stdbool.h>

/* Any number of threads may share an InputFormat. */
typedef struct InputFormat InputFormat;

/* Checks and copies the options. Fails with ERROR_USAGE, naming the option that is wrong. */
InputFormat *input_format_new(const InputOptions *options, GError **error);

/* An InputFormat is reference-counted, and starts with one reference. */
InputFormat *input_format_ref(InputFormat *input_format);
void input_format_unref(InputFormat *input_format);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InputFormat, input_format_unref)

/* Whether its records are stories or rows of n-gram counts. */
Corpus input_format_corpus(const InputFormat *input_format);

/* The checked options (rules.h), which live as long as the format. */
typedef struct Rules Rules;
const Rules *input_format_rules(const InputFormat *input_format);

/* Scratch memory with which one thread decodes records. Decoders are pooled, so it is cheap to take
 * one for each batch of messages. It holds a reference to the format until it is returned. */
typedef struct Decoder Decoder;
Decoder *decoder_take(InputFormat *input_format);
void decoder_return(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_return)
