/* Finds the versions that a newly arrived record has to be compared with: all that share its
 * identity, or its alias, which is the hash of its `id`.
 *
 * A key that LIMIT_STORIES_COMPARED or more stories share is crowded, and says little about a
 * story. Then only the versions that also share the record's URL or title are candidates, which
 * keeps the work linear. */
#pragma once

#include "index/store/resolve_rule.h"

typedef struct VersionIndex VersionIndex;

/* `reader` and every version that is added outlive the result. */
VersionIndex *version_index_new(VersionReader *reader);
void version_index_free(VersionIndex *index);

void version_index_add(VersionIndex *index, Version *version);

/* Returns whether the version is one of the newcomer's story. It may get a version twice. */
typedef bool CandidateVisitor(void *context, Version *version);

/* Visits the candidates that are not dropped. Returns whether stories crowd one of its keys. */
bool version_index_visit(VersionIndex *index, Version *newcomer, CandidateVisitor *visit,
                         void *context);
