#include "index/query/match/fields.h"

#include "index/text/analyser.h"

static const char *const STANDARD_FIELDS[] = {LABEL_SOURCE, "industry", "host", "lang"};

TermRange field_terms(const Segment *segment, Slice name)
{
    g_autoptr(GString) prefix = g_string_new(NULL);
    analyser_label_term((Label){name, slice_of("")}, prefix);
    return dictionary_prefixed(segment, (Slice){prefix->str, prefix->len});
}

static void add_name(GPtrArray *names, Slice name)
{
    g_autofree char *copy = g_strndup(name.data, name.length);
    if (!g_ptr_array_find_with_equal_func(names, copy, g_str_equal, NULL))
        g_ptr_array_add(names, g_steal_pointer(&copy));
}

static char *list_fields(const Snapshot *snapshot)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(STANDARD_FIELDS); i++)
        add_name(names, slice_of(STANDARD_FIELDS[i]));
    const char mark = LABEL_MARK;
    for (size_t i = 0; i < snapshot->part_count; i++) {
        const Segment *segment = snapshot->parts[i].segment;
        for (TermRange labels = dictionary_prefixed(segment, (Slice){&mark, 1});
             labels.begin < labels.end;) {
            Slice name = analyser_label_of(dictionary_text(segment, labels.begin)).name;
            add_name(names, name);
            uint32_t next = field_terms(segment, name).end;
            labels.begin = MAX(next, labels.begin + 1);
        }
    }
    g_ptr_array_add(names, NULL);
    return g_strjoinv(", ", (char **)names->pdata);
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
    bool known = snapshot->part_count == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(STANDARD_FIELDS); i++)
        known |= slice_equal(name, slice_of(STANDARD_FIELDS[i]));
    for (size_t i = 0; i < snapshot->part_count && !known; i++) {
        /* A damaged segment may have the tag, and fails only the queries that need its times. */
        TermRange values = field_terms(snapshot->parts[i].segment, name);
        known = values.begin < values.end || !segment_is_intact(snapshot->parts[i].segment, NULL);
    }
    if (known || context->failure)
        return;
    g_autofree char *fields = list_fields(snapshot);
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
