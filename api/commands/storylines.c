#include "index/query/storylines.h"

#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/commands/query_request.h"
#include "api/commands/story_rows.h"

#define ID_COLUMN                                                                                  \
    {                                                                                              \
        "storyline", CELL_TEXT, "Its id, which seldom changes as it grows"                         \
    }

#define STORYLINE_COLUMNS                                                                          \
    ID_COLUMN, {"title", CELL_TEXT, "Its most central headline; with --members, the story's own"}, \
        {"stories", CELL_INTEGER, "The stories in it, with their copies"},                         \
        {"sources", CELL_INTEGER, "The different sources of those stories"},                       \
        {"first", CELL_TIME, "When its oldest story was published"},                               \
        {"last", CELL_TIME, "When its newest story was published"},                                \
    {                                                                                              \
        "tone", CELL_NUMBER, "The query's mean tone in its stories, -1 to 1"                       \
    }

static bool write_storylines(Rows *rows, const GArray *found, GTimeZone *zone, GError **error)
{
    rows_add_columns(rows, (const RowColumn[]){STORYLINE_COLUMNS, {0}});
    for (guint i = 0; i < found->len; i++) {
        const Storyline *storyline = &g_array_index(found, Storyline, i);
        rows_string(rows, storyline->id);
        rows_string(rows, storyline->title);
        rows_integer(rows, (int64_t)storyline->stories);
        rows_integer(rows, (int64_t)storyline->sources);
        rows_time(rows, storyline->first, zone);
        rows_time(rows, storyline->last, zone);
        rows_number(rows, tone_of(storyline->tone.sum, storyline->tone.scored));
        if (!rows_end_row(rows, error))
            return false;
    }
    return true;
}

static bool write_members(Rows *rows, const GArray *found, GTimeZone *zone, GError **error)
{
    rows_add_column(rows, (RowColumn)ID_COLUMN);
    g_autoptr(StoryRows) writer =
        story_rows_new(rows, "time,source,url,title,tone,sentence", zone, NULL);
    for (guint i = 0; i < found->len; i++) {
        const Storyline *storyline = &g_array_index(found, Storyline, i);
        for (size_t place = 0; place < storyline->stories; place++) {
            const StorylineMember *member = &storyline->members[place];
            SearchHit hit = {.segment = member->segment,
                             .story = member->story,
                             .time = member->time,
                             .tone = member->tone,
                             .sentence = slice_of(member->sentence ? member->sentence : "")};
            rows_string(rows, storyline->id);
            if (!story_rows_write(writer, &hit, error))
                return false;
        }
    }
    return true;
}

static bool storylines(Call *call, GError **error)
{
    g_auto(QueryRequest) request = {0};
    if (!query_request_open(call, &request, error))
        return false;
    bool members = arguments_flag(call->arguments, "members");
    StorylineOptions options = {.limit = (size_t)arguments_integer(call->arguments, "limit"),
                                .id = arguments_text(call->arguments, "storyline"),
                                .tone = true,
                                .sentences = members};
    Selection selection = query_request_selection(&request, 0);
    g_autoptr(GArray) found =
        storylines_find(request.query_context, request.snapshot, &selection, &options, error);
    if (!found)
        return false;
    return members ? write_members(call->rows, found, request.zone, error)
                   : write_storylines(call->rows, found, request.zone, error);
}

static const Parameter parameters[] = {
    {PARAMETER("limit", INTEGER, "N", "How many storylines to show; 0 for all"), .fallback = "20"},
    {PARAMETER("members", FLAG, NULL, "Show a row for each of their stories, most central first")},
    {PARAMETER("storyline", TEXT, "ID", "Only the one with this id")},
    {0},
};

const Command storylines_command = {
    .name = "storylines",
    .summary = "What happened: the stories grouped by event, largest first",
    .groups = PARAMETER_GROUPS(optional_query_parameters, parameters, query_request_parameters),
    .columns = (const RowColumn[]){STORYLINE_COLUMNS,
                                   {"time", CELL_TIME, "With --members: when it was published"},
                                   {"source", CELL_TEXT, "With --members: who published it"},
                                   {"url", CELL_TEXT, "With --members: as it came in"},
                                   {"sentence", CELL_TEXT,
                                    "With --members: the one that weighed most in the tone"},
                                   {0}},
    .examples = EXAMPLES({"storylines --from 1d", "The events of the last day"},
                         {"storylines tesla --from 7d --limit 3 --members",
                          "The stories of Tesla's three largest events this week"}),
    .access = ACCESS_READ,
    .handler = storylines,
};
