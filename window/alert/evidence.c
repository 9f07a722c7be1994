#include "window/alert/evidence.h"

#include "index/query/search.h"
#include "index/segment/story.h"
#include "index/text/analyser.h"
#include "index/text/markup.h"

enum {
    /* The alert's stories are chosen from this many of the most relevant hits. */
    LEADING_CANDIDATES = 30,
    TITLE_CHARACTERS = 200,
    URL_BYTES = 2000,
};

/* Counts distinct sources until there are `enough`. Sources are compared by their index terms, as
 * they are in queries. */
typedef struct {
    GHashTable *terms;
    GString *term;
    size_t stories;
    size_t enough;
    bool until_segment_is_known; /* also stop once the segment can have no further source */
} Sources;

static Sources sources_new(size_t enough)
{
    return (Sources){.terms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .term = g_string_new(NULL),
                     .enough = enough};
}

static void sources_clear(Sources *sources)
{
    g_hash_table_unref(sources->terms);
    g_string_free(sources->term, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sources, sources_clear)

static bool has_enough(const Sources *sources)
{
    return g_hash_table_size(sources->terms) >= sources->enough;
}

static void set_term(Sources *sources, Slice source)
{
    g_string_truncate(sources->term, 0);
    analyser_label_term((Label){slice_of(LABEL_SOURCE), source}, sources->term);
}

static bool knows_all_of(Sources *sources, const Segment *segment)
{
    /* An older analyser's terms cannot be compared with the current one's. */
    if (segment_is_outdated(segment))
        return false;
    set_term(sources, slice_of(""));
    TermRange terms = dictionary_prefixed(segment, (Slice){sources->term->str, sources->term->len});
    for (uint32_t term = terms.begin; term < terms.end; term++) {
        Slice text = dictionary_text(segment, term);
        g_autofree char *copy = g_strndup(text.data, text.length);
        if (!g_hash_table_contains(sources->terms, copy))
            return false;
    }
    return true;
}

static bool add_source(const SearchHit *hit, void *context)
{
    Sources *sources = context;
    sources->stories++;
    Slice source = story_label(hit->segment, hit->story, slice_of(LABEL_SOURCE));
    set_term(sources, source);
    if (source.length == 0 || g_hash_table_contains(sources->terms, sources->term->str))
        return true;
    g_hash_table_add(sources->terms, g_strdup(sources->term->str));
    return !has_enough(sources) &&
           !(sources->until_segment_is_known && knows_all_of(sources, hit->segment));
}

static bool count_sources(QueryContext *query_context, const Snapshot *snapshot,
                          const Selection *selection, Sources *sources, GError **error)
{
    const SearchOptions options = {.order = SEARCH_NEWEST};
    return search_run(query_context, snapshot, selection, &options, add_source, sources, error);
}

/* Counts the sources of all stories in the week up to the selection's end. A segment is skipped if
 * its dictionary holds no new source, so an input with a single source is not read in full. */
static bool count_week_sources(QueryContext *query_context, const Snapshot *snapshot,
                               const Selection *selection, Sources *sources, GError **error)
{
    g_autoptr(Query) everything = query_parse("*", query_corpus(selection->query), NULL, NULL);
    const Selection week = {
        everything, selection->where, {selection->range.to - WEEK_MS, selection->range.to}};
    sources->until_segment_is_known = true;
    for (size_t i = 0; i < snapshot->part_count && !has_enough(sources); i++) {
        const SnapshotPart *part = &snapshot->parts[i];
        const SegmentInfo *info = segment_info(part->segment);
        if (info->last_time < week.range.from || info->first_time >= week.range.to ||
            knows_all_of(sources, part->segment))
            continue;
        if (!count_sources(query_context, &(Snapshot){part, 1}, &week, sources, error))
            return false;
    }
    return true;
}

bool evidence_has_enough_sources(QueryContext *query_context, const Snapshot *snapshot,
                                 const Selection *selection, int needed, bool *enough,
                                 GError **error)
{
    g_auto(Sources) sources = sources_new((size_t)needed);
    if (!count_sources(query_context, snapshot, selection, &sources, error))
        return false;
    *enough = has_enough(&sources);
    if (*enough || sources.stories < sources.enough)
        return true;
    if (!count_week_sources(query_context, snapshot, selection, &sources, error))
        return false;
    *enough = !has_enough(&sources);
    return true;
}

static char *copy_text(Slice text)
{
    return g_utf8_make_valid(text.length ? text.data : "", (gssize)text.length);
}

static char *read_title(StoryReader *reader, const SearchHit *hit, Slice source)
{
    StoryCodes codes = story_codes(hit->segment, hit->story);
    g_auto(Buffer) raw = {0};
    buffer_reserve(&raw, 1);
    story_reader_text(reader, hit->segment, codes.title.length ? codes.title : codes.body, &raw);
    g_autofree char *valid = copy_text((Slice){raw.data, raw.length});
    g_autoptr(GString) plain = g_string_new(NULL);
    markup_strip((Slice){valid, markup_title_length(slice_of(valid), source)}, plain);
    const char *title = g_strstrip(g_strdelimit(plain->str, "\t\r\n", ' '));
    if (g_utf8_strlen(title, -1) <= TITLE_CHARACTERS)
        return g_strdup(title);
    g_autofree char *start = g_utf8_substring(title, 0, TITLE_CHARACTERS);
    return g_strconcat(start, "…", NULL);
}

typedef struct {
    Alert *alert;
    StoryReader *reader;
} TopStories;

static bool add_top_story(const SearchHit *hit, void *context)
{
    const TopStories *top = context;
    Alert *alert = top->alert;
    g_autofree char *source =
        copy_text(story_label(hit->segment, hit->story, slice_of(LABEL_SOURCE)));
    g_autofree char *title = read_title(top->reader, hit, slice_of(source));
    Slice url = story_reader_frame(top->reader, hit->segment, hit->story).url;
    if (!segment_is_intact(hit->segment, NULL))
        return false;
    for (size_t i = 0; i < alert->story_count; i++)
        if (g_ascii_strcasecmp(alert->stories[i].title, title) == 0)
            return true;
    alert->stories[alert->story_count++] =
        (AlertStory){hit->time, g_steal_pointer(&title), g_steal_pointer(&source),
                     url.length <= URL_BYTES ? copy_text(url) : g_strdup("")};
    return alert->story_count < LIMIT_ALERT_STORIES;
}

bool evidence_gather(QueryContext *query_context, const Snapshot *snapshot,
                     const Selection *selection, Alert *alert, GError **error)
{
    g_auto(Sources) sources = sources_new(SIZE_MAX);
    if (!count_sources(query_context, snapshot, selection, &sources, error))
        return false;
    alert->sources = (int)g_hash_table_size(sources.terms);
    g_autoptr(StoryReader) reader = story_reader_new();
    const SearchOptions options = {.order = SEARCH_RELEVANCE, .limit = LEADING_CANDIDATES};
    return search_run(query_context, snapshot, selection, &options, add_top_story,
                      &(TopStories){alert, reader}, error);
}
