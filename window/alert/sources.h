/* Counts the different sources of stories. Sources are compared by their index terms, as they are
 * in queries. */
#pragma once

#include "window/alert/subject.h"

typedef struct {
    GHashTable *terms;
    GString *term;
} SourceSet;

SourceSet source_set_new(void);
void source_set_clear(SourceSet *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SourceSet, source_set_clear)

/* Returns whether the story has a source that was not in the set. */
bool source_set_add(SourceSet *set, const Segment *segment, uint32_t story);

static inline int source_set_size(const SourceSet *set)
{
    return (int)g_hash_table_size(set->terms);
}

/* The hits that caused a finding. */
typedef struct {
    TimeRange range;
    bool only_negative;
} Cause;

/* Sets whether those hits come from as many sources as the sensitivity asks for. If all of the past
 * week's stories come from fewer, that many hits are enough. */
bool sources_are_enough(const AlertSubject *subject, Cause cause, bool *enough, GError **error);

/* Counts the sources of all hits in the range. */
bool sources_count(const AlertSubject *subject, TimeRange range, int *count, GError **error);
