#include "index/tone/piece_cache.h"

#include "index/segment/story.h"

#include <xxhash.h>

enum {
    /* A segment numbers its forms by falling frequency, so the commonest never evict each other. */
    SLOTS = 1 << 15
};

typedef struct {
    uint64_t key; /* 0 in an unused slot */
    Piece piece;
} Slot;

struct PieceCache {
    const ToneModel *model;
    GString *scratch;
    const PlainText *text; /* NULL while the forms are a segment's */
    FormTable table;
    uint64_t segment_key; /* a form's key is this plus its number */
    Slot by_form[SLOTS];
    /* This serves every segment, which matters when they take turns, as they do in a digest. */
    Slot by_spelling[SLOTS];
};

PieceCache *piece_cache_new(const ToneModel *model)
{
    PieceCache *cache = g_new0(PieceCache, 1);
    cache->model = model;
    cache->scratch = g_string_new(NULL);
    return cache;
}

void piece_cache_free(PieceCache *cache)
{
    g_string_free(cache->scratch, TRUE);
    g_free(cache);
}

void piece_cache_use_segment(PieceCache *cache, const Segment *segment)
{
    cache->text = NULL;
    cache->table = segment_forms(segment);
    cache->segment_key = segment_fingerprint(segment);
}

void piece_cache_use_text(PieceCache *cache, const PlainText *text)
{
    cache->text = text;
}

static Piece spelled_piece(PieceCache *cache, Slice spelling, uint8_t flags)
{
    uint64_t key = XXH3_64bits(spelling.data, spelling.length) + flags;
    Slot *slot = &cache->by_spelling[key % SLOTS];
    if (slot->key != key) {
        /* A damaged segment may hold any bytes. */
        if (!g_utf8_validate_len(spelling.data, spelling.length, NULL))
            spelling.length = 0;
        *slot = (Slot){key, piece_describe(cache->model, spelling, spelling.length ? flags : 0,
                                           cache->scratch)};
    }
    return slot->piece;
}

static Piece stored_piece(PieceCache *cache, uint32_t form)
{
    uint64_t key = cache->segment_key + form;
    Slot *slot = &cache->by_form[form % SLOTS];
    if (G_UNLIKELY(slot->key != key))
        *slot = (Slot){key, spelled_piece(cache, form_spelling(&cache->table, form),
                                          form_flags(&cache->table, form))};
    return slot->piece;
}

static Piece plain_piece(PieceCache *cache, uint32_t form)
{
    return spelled_piece(cache, plain_text_spelling(cache->text, form), cache->text->flags[form]);
}

void piece_cache_look_up(PieceCache *cache, const uint32_t *forms, size_t count, Piece *pieces)
{
    for (size_t i = 0; i < count && !cache->text; i++)
        __builtin_prefetch(&cache->by_form[forms[i] % SLOTS]);
    for (size_t i = 0; i < count; i++)
        pieces[i] = cache->text ? plain_piece(cache, forms[i]) : stored_piece(cache, forms[i]);
}
