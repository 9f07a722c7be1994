/* Records that could not be understood, kept whole in DATA/rejected/ as JSON Lines:
 *
 *     {"rejected":"the reason","kind":"time","origin":"news/3@17","at":"…","raw":"…"}
 *
 * Bytes that are not UTF-8 go in "raw_base64" instead. rejected_files.h writes the folder. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

#define REJECTED_FOLDER "rejected"

/* Every line starts with this. */
#define REJECTED_LINE_START "{\"rejected\":"

typedef struct {
    const char *kind;   /* one of a few fixed words, for counting: "json", "time", "size"… */
    const char *reason; /* for people */
    const char *origin; /* file and line, or topic, partition and offset */
    Slice record;       /* any bytes; for a table's row, best the row as a JSON object */
} Reject;

/* The record within a line of such a file, or NULL if `line` is not one. */
GBytes *rejected_unwrap(Slice line);

/* Rejects on their way to disk. Zero it to begin. One thread uses it at a time. */
typedef struct {
    Buffer lines;
    json_t *counts; /* by kind; NULL while there are none */
} Rejects;

void rejects_add(Rejects *rejects, const Reject *reject);
void rejects_append(Rejects *rejects, const Rejects *more);
void rejects_clear(Rejects *rejects);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rejects, rejects_clear)

/* Adds their counts to an object of counts by kind. */
void rejects_count_into(const Rejects *rejects, json_t *totals);

/* The sum of an object of counts by kind, which may be NULL. */
uint64_t reject_counts_total(json_t *counts);
