#include "consumer/replay/first_rejects.h"

#include "base/threads.h"

#include <stdatomic.h>

struct FirstRejects {
    atomic_size_t references;
    pthread_mutex_t lock;
    GHashTable *kinds;
    GQueue notes;
};

FirstRejects *first_rejects_new(void)
{
    FirstRejects *rejects = g_new0(FirstRejects, 1);
    atomic_init(&rejects->references, 1);
    pthread_mutex_init(&rejects->lock, NULL);
    rejects->kinds = g_hash_table_new(g_str_hash, g_str_equal);
    return rejects;
}

FirstRejects *first_rejects_ref(FirstRejects *rejects)
{
    atomic_fetch_add(&rejects->references, 1);
    return rejects;
}

void first_rejects_unref(FirstRejects *rejects)
{
    if (atomic_fetch_sub(&rejects->references, 1) > 1)
        return;
    g_queue_clear_full(&rejects->notes, g_free);
    g_hash_table_unref(rejects->kinds);
    pthread_mutex_destroy(&rejects->lock);
    g_free(rejects);
}

void first_rejects_add(FirstRejects *rejects, const char *kind, const Chunk *chunk, uint64_t line,
                       const char *reason)
{
    LOCK_GUARD(&rejects->lock);
    if (g_hash_table_add(rejects->kinds, (char *)kind))
        g_queue_push_tail(&rejects->notes, g_strdup_printf("%s:%" G_GUINT64_FORMAT ": rejected: %s",
                                                           chunk->name, line, reason));
}

void first_rejects_report(FirstRejects *rejects, const ReplayDriver *driver)
{
    for (;;) {
        pthread_mutex_lock(&rejects->lock);
        g_autofree char *note = g_queue_pop_head(&rejects->notes);
        pthread_mutex_unlock(&rejects->lock);
        if (!note)
            return;
        replay_driver_note(driver, "%s", note);
    }
}

typedef struct {
    RecordForwarder forwarder; /* comes first, so that the two structs are one sink context */
    FirstRejects *rejects;
    const Chunk *chunk;
} Decoding;

static void reject_noting(void *context, Slice raw, const char *kind, const char *reason)
{
    Decoding *decoding = context;
    first_rejects_add(decoding->rejects, kind, decoding->chunk, decoding->forwarder.number, reason);
    record_forwarder_sink(&decoding->forwarder).reject(context, raw, kind, reason);
}

void first_rejects_decode(FirstRejects *rejects, const Chunk *chunk, InputFormat *input_format,
                          const RecordOutput *output)
{
    g_autoptr(Decoder) decoder = decoder_take(input_format);
    g_autofree char *origin = g_strconcat(chunk->name, ":", NULL);
    Decoding decoding = {
        {.output = output, .origin = origin, .stream = chunk->stream}, rejects, chunk};
    RecordSink sink = record_forwarder_sink(&decoding.forwarder);
    sink.reject = reject_noting;
    chunk_decode(chunk, decoder, &sink, &decoding.forwarder.number);
}
