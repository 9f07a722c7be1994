/* The first reject of each kind, kept for a replay's observer. Any thread may add to it. */
#pragma once

#include "consumer/replay/driver.h"
#include "consumer/source.h"

typedef struct FirstRejects FirstRejects;

FirstRejects *first_rejects_new(void);
FirstRejects *first_rejects_ref(FirstRejects *rejects);
void first_rejects_unref(FirstRejects *rejects);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FirstRejects, first_rejects_unref)

/* Does nothing if there was already a reject of this `kind`, which is a static string. */
void first_rejects_add(FirstRejects *rejects, const char *kind, const Chunk *chunk, uint64_t line,
                       const char *reason);

/* Decodes a chunk into `output`, and adds the rejects that it finds. */
void first_rejects_decode(FirstRejects *rejects, const Chunk *chunk, InputFormat *input_format,
                          const RecordOutput *output);

/* Tells the replay's observer of the rejects that were added since the last call. */
void first_rejects_report(FirstRejects *rejects, const ReplayDriver *driver);
