/* A feed is its rules and the decoders that no thread is using. */
#include "consumer/record/input_format.h"

#include "consumer/record/decoder.h"

#include <pthread.h>
#include <stdatomic.h>

/* A parser takes many times its longest text in memory. One that met a giant is not kept. */
enum {
    LONGEST_TEXT_OF_IDLE_DECODER = 1 << 20
};

struct Feed {
    atomic_size_t references;
    Rules rules;
    pthread_mutex_t lock;
    Decoder *idle;
};

Feed *feed_new(const FeedOptions *options, GError **error)
{
    g_autoptr(Feed) feed = g_new0(Feed, 1);
    atomic_init(&feed->references, 1);
    pthread_mutex_init(&feed->lock, NULL);
    return rules_init(&feed->rules, options, error) ? g_steal_pointer(&feed) : NULL;
}

Feed *feed_ref(Feed *feed)
{
    atomic_fetch_add(&feed->references, 1);
    return feed;
}

void feed_free(Feed *feed)
{
    if (!feed || atomic_fetch_sub(&feed->references, 1) > 1)
        return;
    while (feed->idle) {
        Decoder *decoder = feed->idle;
        feed->idle = decoder->next_idle;
        decoder_free(decoder);
    }
    rules_clear(&feed->rules);
    pthread_mutex_destroy(&feed->lock);
    g_free(feed);
}

bool feed_is_ngrams(const Feed *feed)
{
    return feed->rules.ngrams;
}

const Rules *feed_rules(const Feed *feed)
{
    return &feed->rules;
}

Decoder *decoder_take(Feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    Decoder *decoder = feed->idle;
    if (decoder)
        feed->idle = decoder->next_idle;
    pthread_mutex_unlock(&feed->lock);
    feed_ref(feed);
    return decoder ? decoder : decoder_new(feed);
}

void decoder_return(Decoder *decoder)
{
    Feed *feed = decoder->feed;
    if (decoder->longest > LONGEST_TEXT_OF_IDLE_DECODER) {
        decoder_free(decoder);
    } else {
        pthread_mutex_lock(&feed->lock);
        decoder->next_idle = feed->idle;
        feed->idle = decoder;
        pthread_mutex_unlock(&feed->lock);
    }
    feed_free(feed);
}
