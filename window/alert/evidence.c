#include "window/alert/evidence.h"

#include "index/query/storylines.h"
#include "index/text/analyser.h"
#include "index/text/markup.h"

#include <xxhash.h>

enum {
    TITLE_CHARACTERS = 200,
    URL_BYTES = 2000,
};

static char *copy_text(Slice text)
{
    return g_utf8_make_valid(text.length ? text.data : "", (gssize)text.length);
}

static char *read_title(StoryReader *reader, const Segment *segment, uint32_t story, Slice source)
{
    StoryCodes codes = story_codes(segment, story);
    g_auto(Buffer) raw = {0};
    buffer_reserve(&raw, 1);
    story_reader_text(reader, segment, codes.title.length ? codes.title : codes.body, &raw);
    g_autofree char *valid = copy_text((Slice){raw.data, raw.length});
    g_autoptr(GString) plain = g_string_new(NULL);
    markup_strip((Slice){valid, markup_title_length(slice_of(valid), source)}, plain);
    const char *title = g_strstrip(g_strdelimit(plain->str, "\t\r\n", ' '));
    if (g_utf8_strlen(title, -1) <= TITLE_CHARACTERS)
        return g_strdup(title);
    g_autofree char *start = g_utf8_substring(title, 0, TITLE_CHARACTERS);
    return g_strconcat(start, "…", NULL);
}

bool evidence_read_story(StoryReader *reader, const Segment *segment, uint32_t number,
                         AlertStory *story, GError **error)
{
    story->time = segment_time(segment, number);
    story->source = copy_text(story_label(segment, number, slice_of(LABEL_SOURCE)));
    story->title = read_title(reader, segment, number, slice_of(story->source));
    Slice url = story_reader_frame(reader, segment, number).url;
    story->url = url.length <= URL_BYTES ? copy_text(url) : g_strdup("");
    return segment_is_intact(segment, error);
}

uint64_t evidence_title_key(const char *title)
{
    g_autoptr(GString) folded = g_string_new(NULL);
    g_autoptr(GString) letters = g_string_new(NULL);
    analyser_fold(slice_of(title), folded);
    for (const char *at = folded->str; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isalnum(character) || g_unichar_ismark(character))
            g_string_append_unichar(letters, character);
    }
    return letters->len ? XXH3_64bits(letters->str, letters->len) : 0;
}

typedef struct {
    bool only_negative;
    StoryReader *reader;
    GHashTable *titles;
    int64_t copies;
} CopyCount;

static bool count_copy(const SearchHit *hit, void *context)
{
    CopyCount *count = context;
    if (count->only_negative && !tone_is_negative(hit->tone))
        return true;
    Slice source = story_label(hit->segment, hit->story, slice_of(LABEL_SOURCE));
    g_autofree char *title = read_title(count->reader, hit->segment, hit->story, source);
    uint64_t key = evidence_title_key(title);
    count->copies += key && !g_hash_table_add(count->titles, g_memdup2(&key, sizeof key));
    return true;
}

bool evidence_count_copies(const AlertSubject *subject, Cause cause, int64_t *copies,
                           GError **error)
{
    g_autoptr(StoryReader) reader = story_reader_new();
    g_autoptr(GHashTable) titles = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    CopyCount count = {cause.only_negative, reader, .titles = titles};
    bool counted = query_corpus(subject->query) == CORPUS_NGRAMS ||
                   subject_search(subject, cause.range, SEARCH_NEWEST, cause.only_negative,
                                  count_copy, &count, error);
    *copies = count.copies;
    return counted;
}

typedef struct {
    Alert *alert;
    Cause cause;
    StoryReader *reader;
    GError *failure;
} Choice;

static bool is_cause(const Cause *cause, int64_t time, int tone)
{
    return time >= cause->range.from && (!cause->only_negative || tone_is_negative(tone));
}

static bool wants_more(const Choice *choice)
{
    return !choice->failure && choice->alert->story_count < LIMIT_ALERT_STORIES;
}

/* Adds the story to the alert, unless one with its title is there already. */
static void choose(Choice *choice, const Segment *segment, uint32_t number)
{
    Alert *alert = choice->alert;
    AlertStory story;
    bool is_new = evidence_read_story(choice->reader, segment, number, &story, &choice->failure);
    uint64_t key = evidence_title_key(story.title);
    for (size_t i = 0; i < alert->story_count; i++)
        is_new &= evidence_title_key(alert->stories[i].title) != key;
    if (is_new)
        alert->stories[alert->story_count++] = story;
    else
        alert_story_clear(&story);
}

static bool choose_hit(const SearchHit *hit, void *context)
{
    Choice *choice = context;
    if (is_cause(&choice->cause, hit->time, hit->tone))
        choose(choice, hit->segment, hit->story);
    return wants_more(choice);
}

/* Returns the storyline that has the most hits of the cause, and of several the one with the newest
 * of them. Returns NULL if none has two. */
static const Storyline *find_leading(const GArray *storylines, const Cause *cause)
{
    const Storyline *leading = NULL;
    size_t most = 1;
    int64_t newest = TIME_NO_END;
    for (guint i = 0; i < storylines->len; i++) {
        const Storyline *storyline = &g_array_index(storylines, Storyline, i);
        size_t count = 0;
        int64_t last = TIME_NO_START;
        for (size_t j = 0; j < storyline->stories; j++) {
            const StorylineMember *member = &storyline->members[j];
            if (is_cause(cause, member->time, member->tone)) {
                count++;
                last = MAX(last, member->time);
            }
        }
        if (count > most || (count == most && last > newest)) {
            leading = storyline;
            most = count;
            newest = last;
        }
    }
    return leading;
}

/* The hits of the whole day are grouped, since a handful do not show which of their words are
 * telling. If they are too many, the range is halved until they are few enough. */
static bool choose_from_storyline(const AlertSubject *subject, Choice *choice, GError **error)
{
    int64_t end = choice->cause.range.to;
    Selection selection = subject_selection(subject, (TimeRange){end - DAY_MS, end});
    for (;;) {
        Tally tally;
        if (!tally_snapshot(subject->query_context, subject->snapshot, &selection, false, &tally,
                            error))
            return false;
        if (tally.hits <= LIMIT_EVIDENCE_STORIES)
            break;
        selection.range.from = end - (end - selection.range.from) / 2;
    }
    const StorylineOptions options = {.tone = choice->cause.only_negative};
    g_autoptr(GArray) storylines =
        storylines_find(subject->query_context, subject->snapshot, &selection, &options, error);
    const Storyline *leading = storylines ? find_leading(storylines, &choice->cause) : NULL;
    for (size_t i = 0; leading && i < leading->stories && wants_more(choice); i++) {
        const StorylineMember *member = &leading->members[i];
        if (is_cause(&choice->cause, member->time, member->tone))
            choose(choice, member->segment, member->story);
    }
    return storylines != NULL;
}

bool evidence_gather(const AlertSubject *subject, Cause cause, Alert *alert, GError **error)
{
    const TimeRange window = {alert->time - (alert->hours - 1) * HOUR_MS, cause.range.to};
    g_autoptr(StoryReader) reader = story_reader_new();
    Choice choice = {alert, cause, .reader = reader};
    bool has_storylines = query_corpus(subject->query) != CORPUS_NGRAMS;
    if (!sources_count(subject, window, &alert->sources, error) ||
        (has_storylines && !choose_from_storyline(subject, &choice, error)))
        return false;
    /* If no two of the hits report the same event, the newest are shown. */
    bool searched = alert->story_count > 0 || choice.failure ||
                    subject_search(subject, cause.range, SEARCH_NEWEST, cause.only_negative,
                                   choose_hit, &choice, error);
    return subject_visit_succeeded(searched, choice.failure, error);
}
