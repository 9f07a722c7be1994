#include "index/query/match/text/title_key.h"

#include "index/query/match/text/words.h"

#include <xxhash.h>

enum {
    WORK_TITLE_BYTE = 8
};

TitleKeys title_keys_of(Matcher *matcher)
{
    matcher_prepare(matcher);
    return (TitleKeys){matcher, ARENA_ZEROS(matcher->arena, uint64_t, matcher->forms.count)};
}

uint64_t title_key(const TitleKeys *keys, Slice title)
{
    /* An odd number with well mixed bits, so that the key depends on the order of the terms. */
    static const uint64_t MULTIPLIER = 0x9e3779b97f4a7c15;
    const Matcher *matcher = keys->matcher;
    query_context_spend(matcher->context, title.length * WORK_TITLE_BYTE);
    uint64_t key = TITLE_KEY_NONE;
    for (uint32_t form = 0; code_take(matcher->stoppers, &title, &form);) {
        if (form >= matcher->forms.count || !(form_flags(&matcher->forms, form) & FORM_TOKEN))
            continue;
        if (!keys->term_hashes[form]) {
            Slice term = words_term(matcher, form);
            keys->term_hashes[form] = XXH3_64bits(term.data, term.length);
        }
        key = (key ^ key >> 32 ^ keys->term_hashes[form]) * MULTIPLIER;
    }
    return key;
}
