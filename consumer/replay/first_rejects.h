/* The first reject of each kind, kept for a replay's observer. Any thread may add to it. */
#pragma once

#include "consumer/intake.h"
#include "consumer/replay/run.h"

typedef struct FirstRejects FirstRejects;

FirstRejects *first_rejects_new(void);
FirstRejects *first_rejects_ref(FirstRejects *rejects);
void first_rejects_unref(FirstRejects *rejects);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FirstRejects, first_rejects_unref)

/* `kind` is static. */
void first_rejects_add(FirstRejects *rejects, const char *kind, const Chunk *chunk, uint64_t line,
                       const char *reason);

/* Decodes a chunk to where `intake` points, and adds its rejects. */
void first_rejects_decode(FirstRejects *rejects, const Chunk *chunk, InputFormat *input_format,
                          Intake intake);

/* Notes those that it has not noted before. */
void first_rejects_report(FirstRejects *rejects, const Run *run);
