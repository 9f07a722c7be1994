#include "window/alert/sources.h"

#include "index/segment/story.h"
#include "index/text/analyser.h"

SourceSet source_set_new(void)
{
    return (SourceSet){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       g_string_new(NULL)};
}

void source_set_clear(SourceSet *set)
{
    g_hash_table_unref(set->terms);
    g_string_free(set->term, TRUE);
}

static void set_term(SourceSet *set, Slice source)
{
    g_string_truncate(set->term, 0);
    analyser_label_term((Label){slice_of(LABEL_SOURCE), source}, set->term);
}

bool source_set_add(SourceSet *set, const Segment *segment, uint32_t story)
{
    Slice source = story_label(segment, story, slice_of(LABEL_SOURCE));
    set_term(set, source);
    return source.length > 0 && !g_hash_table_contains(set->terms, set->term->str) &&
           g_hash_table_add(set->terms, g_strdup(set->term->str));
}

static bool knows_all_of(SourceSet *set, const Segment *segment)
{
    /* An older analyser's terms cannot be compared with the current one's. */
    if (segment_is_outdated(segment))
        return false;
    set_term(set, slice_of(""));
    TermRange terms = dictionary_prefixed(segment, (Slice){set->term->str, set->term->len});
    for (uint32_t term = terms.begin; term < terms.end; term++) {
        Slice text = dictionary_text(segment, term);
        g_autofree char *copy = g_strndup(text.data, text.length);
        if (!g_hash_table_contains(set->terms, copy))
            return false;
    }
    return true;
}

/* Counts sources until there are `needed`. */
typedef struct {
    SourceSet *set;
    int needed;
    bool only_negative;
    bool until_segment_is_known; /* also stop once the segment can have no further source */
    int64_t stories;
} SourceCount;

static bool has_enough(const SourceCount *count)
{
    return source_set_size(count->set) >= count->needed;
}

static bool add_source(const SearchHit *hit, void *context)
{
    SourceCount *count = context;
    if (count->only_negative && !tone_is_negative(hit->tone))
        return true;
    count->stories++;
    if (!source_set_add(count->set, hit->segment, hit->story))
        return true;
    return !has_enough(count) &&
           !(count->until_segment_is_known && knows_all_of(count->set, hit->segment));
}

static bool count_in(const AlertSubject *subject, TimeRange range, SourceCount *count,
                     GError **error)
{
    return subject_search(subject, range, SEARCH_NEWEST, count->only_negative, add_source, count,
                          error);
}

/* Counts the sources of all stories in the week before `end`. A segment is skipped if its
 * dictionary holds no new source, so an input with a single source is not read in full. */
static bool count_week(const AlertSubject *subject, int64_t end, SourceCount *count, GError **error)
{
    g_autoptr(Query) everything = query_parse("*", query_corpus(subject->query), NULL, NULL);
    const TimeRange week = {end - WEEK_MS, end};
    count->only_negative = false;
    count->until_segment_is_known = true;
    for (size_t i = 0; i < subject->snapshot->part_count && !has_enough(count); i++) {
        const Snapshot one = {&subject->snapshot->parts[i], 1};
        if (!segment_overlaps(one.parts->segment, week) ||
            knows_all_of(count->set, one.parts->segment))
            continue;
        const AlertSubject all = {subject->query_context, &one, everything,
                                  .where = subject->where};
        if (!count_in(&all, week, count, error))
            return false;
    }
    return true;
}

bool sources_are_enough(const AlertSubject *subject, Cause cause, bool *enough, GError **error)
{
    g_auto(SourceSet) set = source_set_new();
    SourceCount count = {&set, subject->sensitivity.sources, .only_negative = cause.only_negative};
    if (!count_in(subject, cause.range, &count, error))
        return false;
    *enough = has_enough(&count);
    if (*enough || count.stories < count.needed)
        return true;
    if (!count_week(subject, cause.range.to, &count, error))
        return false;
    *enough = !has_enough(&count);
    return true;
}

bool sources_count(const AlertSubject *subject, TimeRange range, int *count, GError **error)
{
    g_auto(SourceSet) set = source_set_new();
    bool counted = count_in(subject, range, &(SourceCount){&set, .needed = INT_MAX}, error);
    *count = source_set_size(&set);
    return counted;
}
