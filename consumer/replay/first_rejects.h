/* The first reject of each kind, kept for a replay's observer. Any thread may add to it. */
#pragma once

#include "consumer/replay/run.h"

typedef struct FirstRejects FirstRejects;

FirstRejects *first_rejects_new(void);
FirstRejects *first_rejects_ref(FirstRejects *rejects);
void first_rejects_unref(FirstRejects *rejects);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FirstRejects, first_rejects_unref)

/* `kind` is static. */
void first_rejects_add(FirstRejects *rejects, const char *kind, const Chunk *chunk, uint64_t line,
                       const char *reason);

/* Notes those that it has not noted before. */
void first_rejects_report(FirstRejects *rejects, const Run *run);
