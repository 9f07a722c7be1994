/* Finds the versions that a newcomer has to be compared with.
 *
 * Those are all that share its identity or alias, unless LIMIT_STORIES_COMPARED or more do. Such a
 * crowded key says nothing about a story, so only versions that also share its URL or title are
 * proposed, and the work stays linear. */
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
