#include "index/query/match/text/title_key.h"

#include "index/query/match/text/words.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    WORK_TITLE_BYTE = 8,
    GAP_HASH = 1,
};

TitleKeys title_keys_of(Matcher *matcher)
{
    matcher_prepare(matcher);
    return (TitleKeys){matcher, form_tables_get(&matcher->context->form_tables, matcher->segment,
                                                FORM_TABLE_TERM_HASHES, sizeof(uint64_t))};
}

static uint64_t hash_form(const Matcher *matcher, uint32_t form)
{
    if (!(form_flags(&matcher->forms, form) & FORM_TOKEN))
        return GAP_HASH;
    Slice term = words_term(matcher, form);
    return XXH3_64bits(term.data, term.length);
}

uint64_t title_key(const TitleKeys *keys, Slice title)
{
    /* An odd number with well mixed bits, so that the key depends on the order of the terms. */
    static const uint64_t MULTIPLIER = 0x9e3779b97f4a7c15;
    const Matcher *matcher = keys->matcher;
    query_context_spend(matcher->context, title.length * WORK_TITLE_BYTE);
    Buffer *decoded = &matcher->context->numbers;
    decoded->length = 0;
    size_t count = codes_decode(matcher->stoppers, matcher->forms.count, title, decoded);
    const uint32_t *forms = BUFFER_ITEMS(decoded, uint32_t);
    uint64_t key = TITLE_KEY_NONE;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = keys->term_hashes[forms[i]];
        if (G_UNLIKELY(hash == 0))
            hash = keys->term_hashes[forms[i]] = hash_form(matcher, forms[i]);
        uint64_t mixed = (key ^ key >> 32 ^ hash) * MULTIPLIER;
        key = hash == GAP_HASH ? key : mixed;
    }
    return key;
}
