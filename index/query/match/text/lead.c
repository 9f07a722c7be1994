#include "index/query/match/text/lead.h"

enum {
    LEAD_SENTENCES = 2
};

/* Markup or punctuation before the first word ends a sentence without words, which is not counted.
 */
static const char *find_lead_end(const Matcher *matcher)
{
    Span body = span_of(matcher->codes.body);
    Span piece = {body.begin, body.begin};
    uint8_t previous = 0;
    for (int sentences = 0; sentences < LEAD_SENTENCES && piece.end < body.end;) {
        piece = piece_after(matcher, body, piece.end);
        uint8_t flags = piece_flags(matcher, piece);
        sentences += (previous & FORM_TOKEN) && form_ends_sentence(previous, flags);
        previous = flags;
    }
    return piece.end;
}

const char *lead_end(Matcher *matcher)
{
    if (matcher->lead.opening != matcher->openings) {
        matcher->lead = (StoryLead){matcher->openings, find_lead_end(matcher)};
        query_context_spend(matcher->context,
                            (size_t)(matcher->lead.end - matcher->codes.body.data));
    }
    return matcher->lead.end;
}
