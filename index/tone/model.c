#include "index/tone/model.h"

#include "index/text/analyser.h"
#include "index/tone/lexicon.h"

#include <math.h>
#include <xxhash.h>

extern const char tone_english[];
extern const char tone_chinese[];

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "the weights are little-endian");
_Static_assert(sizeof(ToneWeights) % sizeof(ToneVector) == 0, "the rows are aligned");

enum {
    /* Raise this with any change to the code that changes a score, so that cached scores are
     * dropped. */
    RULES_VERSION = 2,
    /* What a lexicon's score of 1 adds to z. Alone in a sentence, it gives a tone of about 0.9. */
    LEXICON_Z = 5 * TONE_Z_UNIT / 2,
};

static TermEntry *find_or_add(TermEntry *slots, uint32_t slot_count, uint64_t hash)
{
    TermEntry *entry = &slots[term_table_slot((TermTable){slots, slot_count}, hash)];
    entry->check = term_check(hash);
    return entry;
}

static void add_entry(TermEntry *slots, uint32_t slot_count, const LexiconEntry *added)
{
    uint64_t hash = added->pieces[0];
    for (size_t i = 1; i < added->piece_count; i++) {
        find_or_add(slots, slot_count, hash)->traits |= TERM_STARTS_PHRASE;
        hash = term_hash_extend(hash, added->pieces[i]);
    }
    TermEntry *entry = find_or_add(slots, slot_count, hash);
    entry->kind = added->negates ? TERM_NEGATOR : TERM_WORD;
    entry->z = (int16_t)lround(added->score * LEXICON_Z);
}

static TermTable table_of(const GArray *entries)
{
    uint32_t slot_count = 1;
    for (guint i = 0; i < entries->len; i++)
        slot_count += 2 * (uint32_t)g_array_index(entries, LexiconEntry, i).piece_count;
    TermEntry *slots = g_new0(TermEntry, slot_count);
    for (guint i = 0; i < entries->len; i++)
        add_entry(slots, slot_count, &g_array_index(entries, LexiconEntry, i));
    return (TermTable){slots, slot_count};
}

static uint64_t identity_of(const ToneModel *model)
{
    const uint64_t parts[] = {
        RULES_VERSION,
        ANALYSER_VERSION,
        model->weights[LANGUAGE_ENGLISH]->checksum,
        model->weights[LANGUAGE_CHINESE]->checksum,
        XXH3_64bits(model->lexicon.slots, model->lexicon.slot_count * sizeof(TermEntry)),
    };
    return XXH3_64bits(parts, sizeof parts) | 1;
}

ToneModel *tone_model_with_lexicons(const ToneLexicon *lexicons, size_t count, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(LexiconEntry));
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GArray) read = lexicon_read(lexicons[i], error);
        if (!read)
            return NULL;
        g_array_append_vals(entries, read->data, read->len);
    }
    ToneModel *model = g_atomic_rc_box_new(ToneModel);
    model->weights[LANGUAGE_ENGLISH] = (const void *)tone_english;
    model->weights[LANGUAGE_CHINESE] = (const void *)tone_chinese;
    model->lexicon = table_of(entries);
    model->identity = identity_of(model);
    return model;
}

ToneModel *tone_model_new(const char *const *lexicon_paths, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_auto(Buffer) lexicons = {0};
    for (size_t i = 0; lexicon_paths && lexicon_paths[i]; i++) {
        GBytes *bytes = tone_lexicon_load(lexicon_paths[i], error);
        if (!bytes)
            return NULL;
        g_ptr_array_add(files, bytes);
        Slice contents = {g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
        BUFFER_PUSH(&lexicons, ToneLexicon, (ToneLexicon){lexicon_paths[i], contents});
    }
    return tone_model_with_lexicons(BUFFER_ITEMS(&lexicons, ToneLexicon), files->len, error);
}

ToneModel *tone_model_ref(ToneModel *model)
{
    return g_atomic_rc_box_acquire(model);
}

static void clear_model(void *data)
{
    ToneModel *model = data;
    g_free((void *)model->lexicon.slots);
}

void tone_model_free(ToneModel *model)
{
    if (model)
        g_atomic_rc_box_release_full(model, clear_model);
}

uint64_t tone_model_identity(const ToneModel *model)
{
    return model->identity;
}

const char *tone_label(double tone)
{
    if (isnan(tone))
        return NULL;
    if (fabs(tone) <= (double)TONE_NEUTRAL_MAX / TONE_SCALE)
        return "neu";
    return tone < 0 ? "neg" : "pos";
}
