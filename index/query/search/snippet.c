#include "index/query/search/snippet.h"

#include "index/query/search/highlights.h"
#include "index/text/markup.h"

/* Lengths are in bytes of UTF-8, which makes a snippet about equally wide in every script. */
enum {
    SNIPPET_BYTES = 200,
    SENTENCE_BYTES = 2000,
    LEAD_BYTES = 70,       /* before the first match, unless its sentence starts later */
    PIECE_BYTES_MAX = 400, /* a longer word or gap is cut */
    NEARBY_PIECES = 28,    /* about how many words and gaps follow the first match in a snippet */
};

#define ELLIPSIS "…"

void snippet_clear(Snippet *snippet)
{
    buffer_clear(&snippet->text);
    buffer_clear(&snippet->highlights);
    buffer_clear(&snippet->sentence);
}

/* Pieces are counted, because the lengths of their codes differ from segment to segment. */
static bool is_nearby(const Matcher *matcher, const Span *match, const Span *later)
{
    size_t pieces = 0;
    for (const char *at = match->begin; at < later->begin && pieces < NEARBY_PIECES; at++)
        pieces += code_ends_at(matcher->stoppers, at);
    return pieces < NEARBY_PIECES;
}

/* Returns the match that is closely followed by the most other matches. */
static const Span *densest_match(const Matcher *matcher, const Span *matches, const Span *end)
{
    const Span *best = matches;
    ptrdiff_t most = 0;
    const Span *beyond = matches;
    for (const Span *match = matches; match < end; match++) {
        while (beyond < end && is_nearby(matcher, match, beyond))
            beyond++;
        if (beyond - match > most) {
            most = beyond - match;
            best = match;
        }
    }
    return best;
}

static Slice spelling_of(const Matcher *matcher, Span piece)
{
    return form_spelling(&matcher->forms, piece_form(matcher, piece));
}

/* Steps back from `begin` to the start of its sentence. If that is too far, it stops early and sets
 * `cut`. */
static const char *lead_in(const Matcher *matcher, Span field, const char *begin, bool *cut)
{
    *cut = false;
    for (size_t bytes = 0; begin > field.begin && !*cut;) {
        Span piece = piece_before(matcher, field, begin);
        uint8_t previous = piece.begin > field.begin
                               ? piece_flags(matcher, piece_before(matcher, field, piece.begin))
                               : 0;
        if (form_ends_sentence(previous, piece_flags(matcher, piece)))
            break;
        bytes += spelling_of(matcher, piece).length + 1;
        *cut = bytes > LEAD_BYTES;
        begin = *cut ? begin : piece.begin;
    }
    return begin;
}

static void append_space(Buffer *text)
{
    if (text->length > 0 && text->data[text->length - 1] != ' ')
        buffer_append(text, " ", 1);
}

/* Appends a piece as a reader sees it, with any run of blanks as one space. */
static void append_piece(Buffer *text, Slice spelling, GString *plain)
{
    g_string_truncate(plain, 0);
    markup_strip(spelling, plain);
    size_t limit = text->length + PIECE_BYTES_MAX;
    const char *end = plain->str + plain->len;
    for (const char *at = plain->str; at < end; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (text->length >= limit) {
            buffer_append(text, ELLIPSIS, strlen(ELLIPSIS));
            break;
        }
        if (g_unichar_isspace(character) || g_unichar_iscntrl(character))
            append_space(text);
        else
            buffer_append(text, at, (size_t)(g_utf8_next_char(at) - at));
    }
}

/* Writes the pieces of `rest` until the snippet is full, and returns where it stopped. */
static const char *write_pieces(Snippet *snippet, Matcher *matcher, Span rest, const Span *match,
                                const Span *matches_end)
{
    Buffer *text = &snippet->text;
    uint8_t previous = 0;
    bool highlighting = false;
    while (rest.begin < rest.end &&
           text->length < SNIPPET_BYTES + (highlighting ? SNIPPET_BYTES : 0)) {
        Span piece = piece_after(matcher, rest, rest.begin);
        uint8_t flags = piece_flags(matcher, piece);
        if (form_implies_space(previous, flags))
            append_space(text);
        while (match < matches_end && match->end <= piece.begin)
            match++;
        if (!highlighting && match < matches_end && match->begin <= piece.begin) {
            BUFFER_PUSH(&snippet->highlights, Highlight, (Highlight){(uint32_t)text->length, 0});
            highlighting = true;
        }
        append_piece(text, spelling_of(matcher, piece), matcher->context->text);
        if (highlighting && (flags & FORM_TOKEN)) {
            size_t last = BUFFER_COUNT(&snippet->highlights, Highlight) - 1;
            BUFFER_ITEMS(&snippet->highlights, Highlight)[last].end = (uint32_t)text->length;
        }
        highlighting = highlighting && match < matches_end && piece.end < match->end;
        previous = flags;
        rest.begin = piece.end;
    }
    return rest.begin;
}

void snippet_make(Snippet *snippet, Matcher *matcher, SearchHit *hit)
{
    static const Span NO_MATCHES[1];
    size_t count = 0;
    const Span *matches = story_highlights(matcher, &count);
    matches = matches ? matches : NO_MATCHES;
    const Span *end = matches + count;
    const char *body = matcher->codes.body.data;
    bool in_title = count > 0 ? end[-1].begin < body : matcher->codes.body.length == 0;
    Span field = span_of(in_title ? matcher->codes.title : matcher->codes.body);
    while (matches < end && matches->begin < field.begin)
        matches++;

    Buffer *text = &snippet->text;
    text->length = snippet->highlights.length = 0;
    buffer_reserve(text, SNIPPET_BYTES);
    bool cut = false;
    if (matches < end)
        field.begin = lead_in(matcher, field, densest_match(matcher, matches, end)->begin, &cut);
    if (cut)
        buffer_append(text, ELLIPSIS, strlen(ELLIPSIS));
    const char *stop = write_pieces(snippet, matcher, field, matches, end);
    text->length -= text->length > 0 && text->data[text->length - 1] == ' ';
    if (stop < field.end)
        buffer_append(text, ELLIPSIS, strlen(ELLIPSIS));

    hit->snippet = (Slice){text->data, text->length};
    hit->highlights = BUFFER_ITEMS(&snippet->highlights, Highlight);
    hit->highlight_count = BUFFER_COUNT(&snippet->highlights, Highlight);
}

/* Takes the first sentence off `text`, which is not empty and starts with one. */
static Span take_sentence(const Matcher *matcher, Span *text)
{
    Span field = matcher_field(matcher, text->begin);
    Span sentence = {text->begin, text->begin};
    for (uint8_t previous = 0; sentence.end < field.end;) {
        Span piece = piece_after(matcher, field, sentence.end);
        uint8_t flags = piece_flags(matcher, piece);
        sentence.end = piece.end;
        if (form_ends_sentence(previous, flags))
            break;
        previous = flags;
    }
    text->begin = sentence.end;
    return sentence;
}

Slice snippet_sentence(Snippet *snippet, Matcher *matcher, uint32_t number)
{
    Span rest = matcher_text(matcher);
    Span sentence = {rest.begin, rest.begin};
    for (uint32_t i = 0; i <= number && rest.begin < rest.end; i++)
        sentence = take_sentence(matcher, &rest);
    Buffer *text = &snippet->sentence;
    text->length = 0;
    buffer_reserve(text, SENTENCE_BYTES);
    for (uint8_t previous = 0; sentence.begin < sentence.end && text->length < SENTENCE_BYTES;) {
        Span piece = piece_after(matcher, sentence, sentence.begin);
        uint8_t flags = piece_flags(matcher, piece);
        if (form_implies_space(previous, flags))
            append_space(text);
        append_piece(text, spelling_of(matcher, piece), matcher->context->text);
        previous = flags;
        sentence.begin = piece.end;
    }
    text->length -= text->length > 0 && text->data[text->length - 1] == ' ';
    if (sentence.begin < sentence.end)
        buffer_append(text, ELLIPSIS, strlen(ELLIPSIS));
    return (Slice){text->data, text->length};
}
