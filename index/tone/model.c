/* The built-in weights, and the changes that users' lexicons make to them. */
#include "index/tone/model.h"

#include "index/tone/lexicon.h"

#include <math.h>
#include <xxhash.h>

extern const char tone_weights[];

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "weights.bin is little-endian");

static uint32_t find_slot(const ToneEntry *slots, uint32_t slot_count, uint32_t hash)
{
    uint32_t slot = tone_home_slot(hash, slot_count);
    while (slots[slot].hash != 0 && slots[slot].hash != hash)
        slot = slot + 1 == slot_count ? 0 : slot + 1;
    return slot;
}

const ToneEntry *tone_model_find(const ToneModel *model, uint32_t hash)
{
    const ToneEntry *entry = &model->slots[find_slot(model->slots, model->slot_count, hash)];
    return entry->hash != 0 ? entry : NULL;
}

/* Replaces the table and filter by writable copies with room for `added` more entries. */
static void make_room(ToneModel *model, size_t added)
{
    uint32_t slot_count = model->slot_count + 2 * (uint32_t)added;
    ToneEntry *slots = g_new0(ToneEntry, slot_count);
    for (uint32_t i = 0; i < model->slot_count; i++) {
        if (model->slots[i].hash != 0)
            slots[find_slot(slots, slot_count, model->slots[i].hash)] = model->slots[i];
    }
    g_free(model->own_slots);
    model->slots = model->own_slots = slots;
    model->slot_count = slot_count;
    if (!model->own_filter) {
        model->own_filter = g_memdup2(model->phrase_filter, TONE_FILTER_BITS / 8);
        model->phrase_filter = model->own_filter;
    }
}

static ToneEntry *find_or_add_entry(ToneModel *model, uint32_t hash)
{
    ToneEntry *entry = &model->own_slots[find_slot(model->slots, model->slot_count, hash)];
    entry->hash = hash;
    return entry;
}

/* A lexicon's entry has no pair keys and no role, so that no learned weight for its context can
 * override the user's score. */
static ToneCue cue_of(const LexiconEntry *added)
{
    int16_t lean = (int16_t)lround(added->score * TONE_WORD_WEIGHT_MAX);
    int16_t strength = (int16_t)(ABS(lean) / 2);
    return (ToneCue){.weights = {lean, strength, lean, strength},
                     .negates = added->negates ? TONE_NEGATION_REACH : 0,
                     .keeps_negation = UINT8_MAX,
                     .is_entry = true};
}

static void add_entry(ToneModel *model, const LexiconEntry *added)
{
    uint32_t hash = added->pieces[0];
    for (size_t i = 1; i < added->piece_count; i++) {
        find_or_add_entry(model, hash)->traits[TRAIT_PREFIX] = 1;
        hash = tone_hash_extend(hash, added->pieces[i]);
        if (i == 1)
            model->own_filter[hash % TONE_FILTER_BITS / 8] |= (uint8_t)(1U << (hash % 8));
    }
    ToneEntry *entry = find_or_add_entry(model, hash);
    entry->cue = cue_of(added);
    entry->traits[TRAIT_LANGUAGE] = INT8_MAX;
    entry->traits[TRAIT_WORD] = 1;
    model->version = XXH32(entry, sizeof *entry, model->version);
}

static bool add_lexicon(ToneModel *model, ToneLexicon lexicon, GError **error)
{
    g_autoptr(GArray) entries = lexicon_read(lexicon, error);
    if (!entries)
        return false;
    size_t pieces = 0;
    for (guint i = 0; i < entries->len; i++)
        pieces += g_array_index(entries, LexiconEntry, i).piece_count;
    make_room(model, pieces);
    for (guint i = 0; i < entries->len; i++)
        add_entry(model, &g_array_index(entries, LexiconEntry, i));
    return true;
}

ToneModel *tone_model_with_lexicons(const ToneLexicon *lexicons, size_t count, GError **error)
{
    const ToneWeights *weights = (const void *)tone_weights;
    g_autoptr(ToneModel) model = g_atomic_rc_box_new(ToneModel);
    *model = (ToneModel){.weights = weights,
                         .version = weights->version,
                         .slots = (const void *)(weights + 1),
                         .slot_count = weights->slot_count,
                         .phrase_filter = weights->phrase_filter};
    for (size_t i = 0; i < count; i++) {
        if (!add_lexicon(model, lexicons[i], error))
            return NULL;
    }
    return g_steal_pointer(&model);
}

ToneModel *tone_model_new(const char *const *lexicon_paths, GError **error)
{
    g_autoptr(ToneModel) model = tone_model_with_lexicons(NULL, 0, NULL);
    for (size_t i = 0; lexicon_paths && lexicon_paths[i]; i++) {
        g_autoptr(GBytes) bytes = tone_lexicon_load(lexicon_paths[i], error);
        if (!bytes)
            return NULL;
        Slice contents = {g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
        if (!add_lexicon(model, (ToneLexicon){lexicon_paths[i], contents}, error))
            return NULL;
    }
    return g_steal_pointer(&model);
}

ToneModel *tone_model_ref(ToneModel *model)
{
    return g_atomic_rc_box_acquire(model);
}

static void clear_model(void *data)
{
    ToneModel *model = data;
    g_free(model->own_slots);
    g_free(model->own_filter);
}

void tone_model_free(ToneModel *model)
{
    if (model)
        g_atomic_rc_box_release_full(model, clear_model);
}

uint32_t tone_model_version(const ToneModel *model)
{
    return model->version;
}

uint64_t tone_model_identity(const ToneModel *model)
{
    return (uint64_t)model->version << 1 | 1;
}
