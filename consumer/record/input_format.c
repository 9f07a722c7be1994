/* An InputFormat holds the checked rules, and a pool of the decoders that no thread is using. */
#include "consumer/record/input_format.h"

#include "consumer/record/decoder.h"

#include <pthread.h>
#include <stdatomic.h>

/* A parser keeps memory for many times the longest text that it has seen, so a decoder that has
 * seen a longer text than this is freed instead of pooled. */
enum {
    LONGEST_TEXT_OF_IDLE_DECODER = 1 << 20
};

struct InputFormat {
    atomic_size_t references;
    Rules rules;
    InputNotes notes;
    pthread_mutex_t lock;
    Decoder *idle;
};

InputFormat *input_format_new(const InputOptions *options, GError **error)
{
    g_autoptr(InputFormat) input_format = g_new0(InputFormat, 1);
    atomic_init(&input_format->references, 1);
    pthread_mutex_init(&input_format->lock, NULL);
    return rules_init(&input_format->rules, options, error) ? g_steal_pointer(&input_format) : NULL;
}

InputFormat *input_format_ref(InputFormat *input_format)
{
    atomic_fetch_add(&input_format->references, 1);
    return input_format;
}

void input_format_unref(InputFormat *input_format)
{
    if (!input_format || atomic_fetch_sub(&input_format->references, 1) > 1)
        return;
    while (input_format->idle) {
        Decoder *decoder = input_format->idle;
        input_format->idle = decoder->next_idle;
        decoder_free(decoder);
    }
    rules_clear(&input_format->rules);
    pthread_mutex_destroy(&input_format->lock);
    g_free(input_format);
}

Corpus input_format_corpus(const InputFormat *input_format)
{
    return input_format->rules.corpus;
}

const Rules *input_format_rules(const InputFormat *input_format)
{
    return &input_format->rules;
}

Decoder *decoder_take(InputFormat *input_format)
{
    pthread_mutex_lock(&input_format->lock);
    Decoder *decoder = input_format->idle;
    if (decoder)
        input_format->idle = decoder->next_idle;
    pthread_mutex_unlock(&input_format->lock);
    if (!decoder)
        decoder = decoder_new(&input_format->rules, &input_format->notes);
    decoder->pool = input_format_ref(input_format);
    return decoder;
}

void decoder_return(Decoder *decoder)
{
    InputFormat *input_format = decoder->pool;
    if (decoder->longest > LONGEST_TEXT_OF_IDLE_DECODER) {
        decoder_free(decoder);
    } else {
        pthread_mutex_lock(&input_format->lock);
        decoder->next_idle = input_format->idle;
        input_format->idle = decoder;
        pthread_mutex_unlock(&input_format->lock);
    }
    input_format_unref(input_format);
}
