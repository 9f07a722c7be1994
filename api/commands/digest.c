/* `digest` prints the page for all watches, and `webhook digest` posts it. */
#include "window/digest/digest.h"

#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/commands/posting.h"
#include "api/commands/query_request.h"
#include "api/options/webhooks.h"
#include "base/error.h"
#include "index/segment/story.h"
#include "monitor/monitor.h"
#include "sink/message/digest_message.h"
#include "sink/message/markdown.h"
#include "sink/render/paint.h"
#include "sink/webhook/limits.h"
#include "window/alert/alert_log.h"

#include <math.h>

#define MEDIA_MARKDOWN "text/markdown; charset=utf-8"

enum {
    MOST_STORYLINES = 20
};

static const RowColumn columns[] = {
    {"name", CELL_TEXT, "The watch"},
    {"query", CELL_TEXT, "What it counts"},
    {"where", CELL_TEXT, "What narrows it, or null"},
    {"from", CELL_TIME, "The start of the range"},
    {"to", CELL_TIME, "Its end"},
    {"hits", CELL_INTEGER, "Stories that match in the range"},
    {"total", CELL_INTEGER, "All stories in the range"},
    {"ratio", CELL_SHARE, "hits / total; null if the total is 0"},
    {"usual_ratio", CELL_SHARE, "The same in the 28 days before"},
    {"surprise", CELL_NUMBER, "-log10 of the chance of so many hits at the usual ratio"},
    {"tone", CELL_NUMBER, "The hits' mean tone, -1 to 1"},
    {"usual_tone", CELL_NUMBER, "The same in the 28 days before"},
    {"alerts", CELL_ARRAY, "The spike and tone alerts that fired in the range"},
    {"storylines", CELL_ARRAY, "The largest ones, each with its leading story's source and url"},
    {"error", CELL_TEXT, "Why the numbers or the storylines are missing, or null"},
    {0},
};

static json_t *slice_value(Slice text)
{
    g_autofree char *copy = g_strndup(text.data, text.length);
    return value_text(copy);
}

static json_t *describe_storyline(const Storyline *storyline, StoryReader *reader, GTimeZone *zone,
                                  GError **error)
{
    const StorylineMember *lead = &storyline->members[0];
    json_auto_t *described = json_pack(
        "{ss so so so so so so so so}", "storyline", storyline->id, "title",
        value_text(storyline->title), "stories", value_count(storyline->stories), "sources",
        value_count(storyline->sources), "first", value_time(storyline->first, zone), "last",
        value_time(storyline->last, zone), "tone",
        value_number(tone_of(storyline->tone.sum, storyline->tone.scored)), "source",
        slice_value(story_label(lead->segment, lead->story, slice_of(LABEL_SOURCE))), "url",
        slice_value(story_reader_frame(reader, lead->segment, lead->story).url));
    return segment_is_intact(lead->segment, error) ? json_incref(described) : NULL;
}

static void add_numbers(json_t *row, const DigestEntry *entry)
{
    const Tally *tally = &entry->tally;
    const Tally *usual = &entry->usual;
    json_object_update_new(
        row, json_pack("{sI sI so so so so so}", "hits", (json_int_t)tally->hits, "total",
                       (json_int_t)tally->total, "ratio",
                       value_number(share_of(tally->hits, tally->total)), "usual_ratio",
                       value_number(share_of(usual->hits, usual->total)), "surprise",
                       value_number(usual->total ? entry->surprise : NAN), "tone",
                       value_number(tone_of(tally->tone.sum, tally->tone.scored)), "usual_tone",
                       value_number(tone_of(usual->tone.sum, usual->tone.scored))));
}

static json_t *describe_entry(const DigestEntry *entry, const QueryRequest *request,
                              StoryReader *reader, GError **error)
{
    json_t *alerts = json_array();
    json_t *storylines = json_array();
    json_auto_t *row = json_object();
    for (const RowColumn *column = columns; column->name; column++)
        json_object_set_new(row, column->name, json_null());
    json_object_update_new(
        row, json_pack("{so so so so so so so so}", "name", value_text(entry->watch->name), "query",
                       value_text(entry->watch->query), "where", value_text(entry->watch->where),
                       "from", value_time(request->range.from, request->zone), "to",
                       value_time(request->range.to, request->zone), "alerts", alerts, "storylines",
                       storylines, "error", value_text(entry->error)));
    if (entry->is_counted)
        add_numbers(row, entry);
    for (guint i = 0; i < entry->alerts->len; i++)
        json_array_append_new(alerts, alert_to_json(entry->alerts->pdata[i], request->zone));
    for (guint i = 0; entry->storylines && i < entry->storylines->len; i++) {
        json_t *storyline = describe_storyline(&g_array_index(entry->storylines, Storyline, i),
                                               reader, request->zone, error);
        if (!storyline)
            return NULL;
        json_array_append_new(storylines, storyline);
    }
    return json_incref(row);
}

static gboolean has_name(gconstpointer watch, gconstpointer name)
{
    return g_str_equal(((const Watch *)watch)->name, name);
}

/* Returns a new array of the watches that the call names, or of all. */
static GPtrArray *choose_watches(const Call *call, GError **error)
{
    g_autoptr(GPtrArray) watches = watch_list_read(monitor_directory(call->monitor), error);
    const char *const *names = arguments_list(call->arguments, "name");
    if (!watches || !*names)
        return g_steal_pointer(&watches);
    for (const char *const *name = names; *name; name++) {
        if (!g_ptr_array_find_with_equal_func(watches, *name, has_name, NULL)) {
            g_set_error(error, TIDINGS_ERROR, ERROR_NOT_FOUND, "there is no watch '%s'", *name);
            return NULL;
        }
    }
    for (guint i = watches->len; i-- > 0;)
        if (!g_strv_contains(names, ((const Watch *)watches->pdata[i])->name))
            g_ptr_array_remove_index_fast(watches, i);
    return g_steal_pointer(&watches);
}

static bool complete_range(QueryRequest *request, GError **error)
{
    TimeRange *range = &request->range;
    if (range->to == TIME_NO_END)
        range->to = request->now;
    if (range->from == TIME_NO_START)
        range->from = range->to - DAY_MS;
    return range->from < range->to || FAIL(error, ERROR_USAGE, "--from is in the future");
}

/* A page, with what it points to. The caller initialises it to zero. */
typedef struct {
    DigestPage page;
    char from[CALENDAR_TEXT_SIZE];
    char to[CALENDAR_TEXT_SIZE];
} Digest;

static void digest_clear(Digest *digest)
{
    json_decref(digest->page.rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Digest, digest_clear)

static bool compute_digest(Call *call, Digest *digest, GError **error)
{
    g_auto(QueryRequest) request = {0};
    if (!query_request_open(call, &request, error) || !complete_range(&request, error))
        return false;
    g_autoptr(GPtrArray) watches = choose_watches(call, error);
    if (!watches)
        return false;
    g_autoptr(GPtrArray) alerts = alert_log_read(monitor_directory(call->monitor));
    const DigestRequest asked = {
        .query_context = request.query_context,
        .snapshot = request.snapshot,
        .corpus = monitor_corpus(call->monitor),
        .watches = watches,
        .alerts = alerts,
        .where = request.where ? query_text(request.where) : NULL,
        .range = request.range,
        .limit = (size_t)arguments_integer(call->arguments, "limit"),
        .storylines = (size_t)arguments_integer(call->arguments, "storylines"),
    };
    g_autoptr(GArray) entries = digest_make(&asked, error);
    if (!entries)
        return false;
    calendar_format(request.range.from, request.zone, digest->from);
    calendar_format(request.range.to, request.zone, digest->to);
    digest->page = (DigestPage){digest->from, digest->to, watches->len, json_array()};
    g_autoptr(StoryReader) reader = story_reader_new();
    for (guint i = 0; i < entries->len; i++) {
        json_t *row =
            describe_entry(&g_array_index(entries, DigestEntry, i), &request, reader, error);
        if (!row)
            return false;
        json_array_append_new(digest->page.rows, row);
    }
    return true;
}

static bool print_digest(Call *call, GError **error)
{
    g_auto(Digest) digest = {0};
    if (!compute_digest(call, &digest, error))
        return false;
    const json_t *rows = digest.page.rows;
    if (rows_style(call->rows).format == FORMAT_TABLE) {
        g_autoptr(ChatMessage) message = digest_message(&digest.page, json_array_size(rows));
        g_autofree char *text = markdown_document(message);
        rows_set_media_type(call->rows, MEDIA_MARKDOWN);
        return rows_write(call->rows, slice_of(text), error);
    }
    rows_add_columns(call->rows, columns);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!rows_from_object(call->rows, columns, json_array_get(rows, i), error))
            return false;
    return true;
}

/* Shows as many watches as fit the posts that a digest may take. A program gets it in one post. */
static ChatMessage *compose_digest(const PayloadFormat *format, void *context)
{
    const DigestPage *page = context;
    size_t most_posts = format == &json_payload ? 1 : LIMIT_DIGEST_POSTS;
    size_t fitting = 0;
    size_t too_many = json_array_size(page->rows) + 1;
    for (size_t tried = too_many - 1; tried > fitting; tried = (fitting + too_many) / 2) {
        g_autoptr(ChatMessage) message = digest_message(page, tried);
        if (payload_count(format, message) <= most_posts)
            fitting = tried;
        else
            too_many = tried;
    }
    return digest_message(page, fitting);
}

static bool post_digest(Call *call, GError **error)
{
    g_auto(Posting) posting = {0};
    g_auto(Digest) digest = {0};
    return posting_open(call, arguments_list(call->arguments, "notify"), &posting, error) &&
           compute_digest(call, &digest, error) &&
           posting_send(call, &posting, compose_digest, &digest.page, true, error);
}

static const Parameter parameters[] = {
    {PARAMETER("name", TEXT, "WATCH", "A watch's name; by default all"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REPEATED},
    {PARAMETER("from", TEXT, "TIME",
               "The start: a date, a full time, or 7d for seven days ago; by default a day before "
               "the end")},
    {PARAMETER("to", TEXT, "TIME", "The end, which is left out; by default now")},
    {PARAMETER("limit", INTEGER, "N", "How many watches to show; 0 for all"), .fallback = "0"},
    {PARAMETER("storylines", INTEGER, "N", "How many storylines to show for each"), .fallback = "3",
     .maximum = MOST_STORYLINES},
    {0},
};

static const Parameter format_parameters[] = {
    {PARAMETER("format", CHOICE, ROW_FORMATS "|markdown",
               "How to print it; table is markdown, and json is an object for each watch")},
    {0},
};

const Command digest_command = {
    .name = "digest",
    .summary = "The day's page for the watches: share, tone, alerts, storylines",
    .description = "Share and tone are compared with the 28 days before. Watches with alerts come "
                   "first, and then the most unusual. It prints Markdown.",
    .groups = PARAMETER_GROUPS(parameters, query_request_parameters, format_parameters),
    .columns = columns,
    .examples = EXAMPLES({"digest", "The last 24 hours"},
                         {"digest tesla byd --from 7d --storylines 5", "A week of two watches"}),
    .access = ACCESS_READ,
    .handler = print_digest,
};

static const Parameter notify_parameters[] = {
    {PARAMETER("notify", TEXT, "NAME", "The webhook to post to; by default all"),
     .flags = PARAMETER_REPEATED},
    {0},
};

const Command webhook_digest_command = {
    .name = "webhook digest",
    .summary = "Post the digest to webhooks",
    .description = "It posts to those of --webhook, or else to those of the running monitor, and "
                   "fails if any does not accept it. Watches that do not fit five posts are left "
                   "out.",
    .groups = PARAMETER_GROUPS(parameters, notify_parameters, webhook_parameters,
                               query_request_parameters),
    .columns = posting_columns,
    .examples = EXAMPLES({"webhook digest --notify desk --tz Europe/London",
                          "Post the last 24 hours to the running monitor's webhook 'desk'"}),
    .access = ACCESS_WRITE,
    .handler = post_digest,
};
