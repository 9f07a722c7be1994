#include "window/watch/shared_list.h"

#include "base/threads.h"

#include <malloc.h>
#include <stdatomic.h>

struct SharedWatchList {
    const char *directory;
    Corpus corpus;
    atomic_uint_fast64_t reads; /* that have begun */

    pthread_mutex_t lock; /* guards the watches, their stamp and their queries */
    GPtrArray *watches;   /* NULL unless the last read succeeded */
    uint64_t stamp;
    GHashTable *queries; /* owns each Query, keyed by its text */
};

static GHashTable *queries_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)query_unref);
}

SharedWatchList *shared_watch_list_new(const char *directory, Corpus corpus)
{
    SharedWatchList *list = g_new(SharedWatchList, 1);
    *list = (SharedWatchList){.directory = directory,
                              .corpus = corpus,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .queries = queries_new()};
    return list;
}

void shared_watch_list_free(SharedWatchList *list)
{
    g_clear_pointer(&list->watches, g_ptr_array_unref);
    g_hash_table_unref(list->queries);
    g_free(list);
}

/* The caller holds the lock. */
static Query *find_or_parse(const SharedWatchList *list, const char *text, GError **error)
{
    Query *known = g_hash_table_lookup(list->queries, text);
    return known ? query_ref(known) : query_parse(text, list->corpus, NULL, error);
}

/* The caller holds the lock. */
static void read_again(SharedWatchList *list, GError **error)
{
    atomic_fetch_add(&list->reads, 1);
    g_clear_pointer(&list->watches, g_ptr_array_unref);
    uint64_t earlier_stamp = list->stamp;
    list->stamp = watch_list_stamp(list->directory);
    list->watches = watch_list_read(list->directory, error);
    if (!list->watches)
        return;
    GHashTable *queries = queries_new();
    for (guint i = 0; i < list->watches->len; i++) {
        Query *query = find_or_parse(list, watch_counted_query(list->watches->pdata[i]), NULL);
        if (query)
            g_hash_table_replace(queries, (void *)query_text(query), query);
    }
    g_hash_table_unref(list->queries);
    list->queries = queries;
    /* Reading takes many times the list's size, and malloc would keep that for each thread. */
    if (list->stamp != earlier_stamp)
        malloc_trim(0);
}

/* A read that began while the caller waited for the lock is as fresh as its own would be. */
GPtrArray *shared_watch_list_read(SharedWatchList *list, bool forced, GError **error)
{
    uint64_t begun = atomic_load(&list->reads);
    LOCK_GUARD(&list->lock);
    if (!list->watches || (forced && atomic_load(&list->reads) == begun) ||
        list->stamp != watch_list_stamp(list->directory))
        read_again(list, error);
    return list->watches ? g_ptr_array_ref(list->watches) : NULL;
}

void shared_watch_list_release(SharedWatchList *list, GPtrArray *watches)
{
    LOCK_GUARD(&list->lock);
    g_ptr_array_unref(watches);
}

Query *shared_watch_list_parse(SharedWatchList *list, const char *text, GError **error)
{
    LOCK_GUARD(&list->lock);
    return find_or_parse(list, text, error);
}
