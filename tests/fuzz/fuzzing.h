/* What the fuzz targets share. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

#include <glib.h>
#include <stdint.h>

/* libFuzzer calls the first once, if the target defines it, and the second for every input. */
int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Adds a seed to the corpus, which is the first folder among the program's `arguments`. A target
 * makes its binary seeds with the product's own writers, so that they follow each change of format.
 * Call it from LLVMFuzzerInitialize. */
void fuzz_add_seed(char **arguments, Slice seed);

/* Borrows the path of a directory, in memory if possible, that is removed at exit. From the first
 * call on, index/store/disk.h refuses every path outside it, since an input may name any. */
const char *fuzz_directory(void);

/* Deletes all that fuzz_directory holds. */
void fuzz_empty_directory(void);

/* Returns one end of a socket pair, from which `bytes` and then the end of the stream can be read.
 * Sets `peer` to the other end. The caller closes both. A write never blocks on either. */
int fuzz_connection(Slice bytes, int *peer);

static inline Slice fuzz_input(const uint8_t *data, size_t size)
{
    return (Slice){size ? (const char *)data : "", size};
}

static inline Slice fuzz_contents(const Buffer *buffer)
{
    return (Slice){buffer->data, buffer->length};
}

/* Takes the first byte off `input`, and returns a number below `count` that it stands for. */
static inline size_t fuzz_choose(Slice *input, size_t count)
{
    uint8_t choice = 0;
    slice_take_copy(input, &choice, 1);
    return choice % count;
}
