#include "index/query/watch_queries.h"

#include "base/error.h"
#include "index/limits.h"
#include "index/query/parse/check.h"
#include "index/query/parse/limits.h"
#include "index/query/parse/parser.h"

enum {
    TEXT_BLOCK_BYTES = 4096
};

typedef struct {
    const char *name;
    WatchDefinition typed;
    WatchDefinition written; /* `query` is NULL until the watch has been written out */
    unsigned chain;          /* the watches in the longest chain that starts with this one */
} NamedQuery;

struct WatchQueries {
    GHashTable *by_name; /* owns each NamedQuery */
    GStringChunk *texts;
    size_t written_bytes;
    /* The watches that are being written out. Each uses the next. */
    const NamedQuery *path[LIMIT_WATCH_CHAIN];
    size_t path_length;
};

/* One text while it is being written out. */
typedef struct {
    QueryBuilder typed;
    GString *written;
    GArray *ends;   /* of size_t: for each reference, where its replacement ends in `written` */
    unsigned chain; /* the longest of the chains that start with the watches that it uses */
} Expansion;

static bool write_out_watch(WatchQueries *watches, NamedQuery *watch, GError **error);

bool query_may_name_watches(const char *text)
{
    return text && strcasestr(text, WATCH_FIELD ":");
}

char *query_filtered(const char *query, const char *where)
{
    return where ? g_strconcat("(", query, ") filter(", where, ")", NULL) : g_strdup(query);
}

WatchQueries *watch_queries_new(void)
{
    WatchQueries *watches = g_new0(WatchQueries, 1);
    watches->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    watches->texts = g_string_chunk_new(TEXT_BLOCK_BYTES);
    return watches;
}

void watch_queries_free(WatchQueries *watches)
{
    g_hash_table_unref(watches->by_name);
    g_string_chunk_free(watches->texts);
    g_free(watches);
}

void watch_queries_add(WatchQueries *watches, const char *name, WatchDefinition definition)
{
    NamedQuery *watch = g_new(NamedQuery, 1);
    *watch = (NamedQuery){.name = name, .typed = definition};
    g_hash_table_replace(watches->by_name, (char *)name, watch);
}

static void expansion_clear(Expansion *expansion)
{
    g_array_unref(expansion->typed.references);
    query_builder_clear(&expansion->typed);
    g_string_free(expansion->written, true);
    g_array_unref(expansion->ends);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Expansion, expansion_clear)

static void append_watch(WatchQueries *watches, Expansion *expansion,
                         const WatchReference *reference)
{
    QueryBuilder *typed = &expansion->typed;
    const char *place = typed->query->text + reference->begin;
    NamedQuery *watch = g_hash_table_lookup(watches->by_name, reference->name);
    g_autoptr(GError) cause = NULL;
    if (!watch) {
        g_autofree char *shown = g_strdelimit(g_strdup(reference->name), "\r\n", ' ');
        query_builder_fail(typed, place,
                           "there is no watch named '%s'; `tidings watch ls` lists them", shown);
    } else if (!write_out_watch(watches, watch, &cause)) {
        query_builder_fail(typed, place, "%s", cause->message);
    } else {
        g_autofree char *text = query_filtered(watch->written.query, watch->written.where);
        g_string_append_printf(expansion->written, "(%s)", text);
        expansion->chain = MAX(expansion->chain, watch->chain);
        if (expansion->written->len > LIMIT_QUERY_BYTES)
            query_builder_fail(typed, place,
                               "with its watches written out, the query is longer than %d bytes",
                               LIMIT_QUERY_BYTES);
    }
}

/* A mistake is recorded in expansion->typed. The expansion must be cleared even then. */
static void expand(WatchQueries *watches, const char *text, Expansion *expansion)
{
    *expansion = (Expansion){.written = g_string_new(NULL),
                             .ends = g_array_new(false, false, sizeof(size_t))};
    QueryBuilder *typed = &expansion->typed;
    query_builder_init(typed, text, CORPUS_STORIES);
    typed->references = g_array_new(false, false, sizeof(WatchReference));
    tree_parse(typed);
    size_t copied = 0;
    for (guint i = 0; i < typed->references->len && !typed->mistake; i++) {
        const WatchReference *reference = &g_array_index(typed->references, WatchReference, i);
        g_string_append_len(expansion->written, text + copied, (gssize)(reference->begin - copied));
        if (reference->name)
            append_watch(watches, expansion, reference);
        g_array_append_val(expansion->ends, expansion->written->len);
        copied = reference->end;
    }
    g_string_append(expansion->written, typed->query->text + copied);
}

/* Writes out a watch's query or filter, and lengthens the watch's chain to match. */
static bool write_out_text(WatchQueries *watches, NamedQuery *watch, const char *text,
                           const char **written, GError **error)
{
    *written = text;
    if (!query_may_name_watches(text))
        return true;
    g_auto(Expansion) expansion;
    expand(watches, text, &expansion);
    if (expansion.typed.mistake)
        return FAIL(error, ERROR_USAGE, "watch '%s': %s", watch->name, expansion.typed.mistake);
    if (watches->written_bytes + expansion.written->len > LIMIT_WRITTEN_OUT_BYTES)
        return FAIL(error, ERROR_USAGE,
                    "watch '%s': written out, the watches that use others have more than %d bytes",
                    watch->name, LIMIT_WRITTEN_OUT_BYTES);
    watches->written_bytes += expansion.written->len;
    *written = g_string_chunk_insert(watches->texts, expansion.written->str);
    watch->chain = MAX(watch->chain, expansion.chain + 1);
    return true;
}

static bool check_circle(const WatchQueries *watches, const NamedQuery *watch, GError **error)
{
    g_autoptr(GString) circle = g_string_new(NULL);
    for (size_t i = 0; i < watches->path_length; i++)
        if (circle->len > 0 || watches->path[i] == watch)
            g_string_append_printf(circle, "%s → ", watches->path[i]->name);
    return circle->len == 0 ||
           FAIL(error, ERROR_USAGE, "watches cannot use each other in a circle: %s%s", circle->str,
                watch->name);
}

static bool refuse_chain(GError **error)
{
    return FAIL(error, ERROR_USAGE,
                "a chain of watches in which each uses the next can have at most %d",
                LIMIT_WATCH_CHAIN);
}

static bool write_out_watch(WatchQueries *watches, NamedQuery *watch, GError **error)
{
    if (watch->written.query)
        return true;
    if (!check_circle(watches, watch, error))
        return false;
    if (watches->path_length == LIMIT_WATCH_CHAIN)
        return refuse_chain(error);
    watches->path[watches->path_length++] = watch;
    watch->chain = 1;
    WatchDefinition written;
    bool done = write_out_text(watches, watch, watch->typed.query, &written.query, error) &&
                write_out_text(watches, watch, watch->typed.where, &written.where, error);
    watches->path_length--;
    /* The path holds no watch that was written out earlier, so the chain may be longer. */
    if (done && watch->chain > LIMIT_WATCH_CHAIN) {
        refuse_chain(error);
        g_prefix_error(error, "watch '%s': ", watch->name);
        return false;
    }
    if (done)
        watch->written = written;
    return done;
}

bool watch_queries_write_out(WatchQueries *watches, const char *name, WatchDefinition *written,
                             GError **error)
{
    NamedQuery *watch = g_hash_table_lookup(watches->by_name, name);
    if (!write_out_watch(watches, watch, error))
        return false;
    *written = watch->written;
    return true;
}

/* Records a mistake of the written-out text at its place in the typed one. A mistake within a
 * watch's query is placed at the watch's name. */
static void report_mistake(Expansion *expansion, const QueryBuilder *written)
{
    QueryBuilder *typed = &expansion->typed;
    size_t place = written->place;
    for (guint i = 0; i < typed->references->len; i++) {
        const WatchReference *reference = &g_array_index(typed->references, WatchReference, i);
        size_t end = g_array_index(expansion->ends, size_t, i);
        if (place < reference->begin)
            break;
        if (written->place < end) {
            query_builder_fail(typed, typed->query->text + reference->begin,
                               "watch '%s' cannot stand here: %s", reference->name,
                               written->mistake);
            return;
        }
        place = reference->end + (written->place - end);
    }
    query_builder_fail(typed, typed->query->text + place, "%s", written->mistake);
}

Query *watch_queries_parse(WatchQueries *watches, const char *text, Corpus corpus, bool is_where,
                           size_t *column, GError **error)
{
    if (!query_may_name_watches(text))
        return (is_where ? query_parse_where : query_parse)(text, corpus, column, error);
    g_auto(Expansion) expansion;
    expand(watches, text, &expansion);
    if (!expansion.typed.mistake) {
        g_auto(QueryBuilder) written;
        query_builder_init(&written, expansion.written->str, corpus);
        tree_parse(&written);
        tree_check(&written, is_where);
        if (!written.mistake)
            return query_builder_finish(&written, column, error);
        report_mistake(&expansion, &written);
    }
    return query_builder_finish(&expansion.typed, column, error);
}
