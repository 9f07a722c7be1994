#include "index/query/match/fields.h"

#include "index/query/remote/fan_out.h"
#include "index/text/analyser.h"

static const char *const STANDARD_FIELDS[] = {LABEL_SOURCE, "industry", "host", "lang"};

TermRange field_terms(const Segment *segment, Slice name)
{
    g_autoptr(GString) prefix = g_string_new(NULL);
    analyser_label_term((Label){name, slice_of("")}, prefix);
    return dictionary_prefixed(segment, (Slice){prefix->str, prefix->len});
}

void field_search_add_other(FieldSearch *search, Slice name)
{
    g_autofree char *copy = g_strndup(name.data, name.length);
    if (!g_ptr_array_find_with_equal_func(search->others, copy, g_str_equal, NULL))
        g_ptr_array_add(search->others, g_steal_pointer(&copy));
}

FieldSearch field_search_new(Slice name)
{
    FieldSearch search = {name, false, g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < G_N_ELEMENTS(STANDARD_FIELDS); i++) {
        search.is_found |= slice_equal(name, slice_of(STANDARD_FIELDS[i]));
        field_search_add_other(&search, slice_of(STANDARD_FIELDS[i]));
    }
    return search;
}

void field_search_clear(FieldSearch *search)
{
    g_ptr_array_unref(search->others);
}

static void add_fields(FieldSearch *search, const Segment *segment)
{
    const char mark = LABEL_MARK;
    for (TermRange labels = dictionary_prefixed(segment, (Slice){&mark, 1});
         labels.begin < labels.end;) {
        Slice name = analyser_label_of(dictionary_text(segment, labels.begin)).name;
        field_search_add_other(search, name);
        uint32_t next = field_terms(segment, name).end;
        labels.begin = MAX(next, labels.begin + 1);
    }
}

void field_search_snapshot(FieldSearch *search, const Snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->part_count && !search->is_found; i++) {
        /* A damaged segment may have the tag, and fails only the queries that need its times. */
        const Segment *segment = snapshot->parts[i].segment;
        TermRange values = field_terms(segment, search->name);
        search->is_found = values.begin < values.end || !segment_is_intact(segment, NULL);
    }
    for (size_t i = 0; i < snapshot->part_count && !search->is_found; i++)
        add_fields(search, snapshot->parts[i].segment);
}

/* What to write in place of a field of another engine. These names are not refused when a query is
 * parsed, because a tag may have any of them. */
static const char *foreign_field_advice(Slice name)
{
    static const struct {
        const char *names;
        const char *advice;
    } FIELDS[] = {
        {" site domain domainis url ", ". For a site, write host:, as in host:*.co.uk"},
        {" headline hd ti ", ". For a headline, write title:"},
        {" text content ingress ", ". For a story's text, write body:"},
        {" from publication pub sn ", ". For who published it, write source:"},
        {" sourcelang language ", ". For a language, write lang:"},
        {" since until before after date ", ". For times, give --from and --to"},
    };
    g_autofree char *listed = g_strdup_printf(" %.*s ", (int)name.length, name.data);
    for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
        if (strstr(FIELDS[i].names, listed))
            return FIELDS[i].advice;
    return "";
}

void field_check(QueryContext *context, const Snapshot *snapshot, Slice name)
{
    Shards *shards = snapshot_shards(snapshot);
    g_auto(FieldSearch) search = field_search_new(name);
    if (search.is_found || (shards ? shards->summary.segments : snapshot->part_count) == 0)
        return;
    if (shards)
        fan_out_search_field(shards, context, &search);
    else
        field_search_snapshot(&search, snapshot);
    if (search.is_found || context->failure)
        return;
    g_ptr_array_add(search.others, NULL);
    g_autofree char *fields = g_strjoinv(", ", (char **)search.others->pdata);
    query_context_fail(
        context, ERROR_USAGE,
        "no story has a tag named \"%.*s\"; there are %s. A query also takes title:, "
        "body:, lead:, tone:, watch:, stem: and word:, and text with a colon goes in quotes%s",
        (int)name.length, name.data, fields, foreign_field_advice(name));
}

void field_check_query(QueryContext *context, const Snapshot *snapshot, const QueryNode *node)
{
    if (node->kind == NODE_LABEL)
        field_check(context, snapshot, analyser_label_of(node->atoms[0].term).name);
    for (size_t i = 0; i < node->child_count && !context->failure; i++)
        field_check_query(context, snapshot, node->children[i]);
}
