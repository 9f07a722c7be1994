#include "consumer/record/excerpt.h"

#include "base/scan.h"
#include "consumer/record/passage.h"

enum {
    LONGEST_TRAILER = 400, /* it may name the story and the outlet */
    LONGEST_CUT_NOTE = 40, /* an ellipsis, and a short link or `[+123 chars]` */
};

size_t excerpt_ellipsis_length(Slice text)
{
    static const char *const ellipses[] = {"……", "[…]", "[...]", "…", "...", NULL};
    return passage_mark_length(text, ellipses);
}

static const char *find(Slice text, const char *words)
{
    return memmem(text.data, text.length, words, strlen(words));
}

static Slice last_bytes(Slice text, size_t count)
{
    return slice_after(text, text.length - MIN(text.length, count));
}

/* Whether nothing but punctuation and the title follows the words of a link. */
static bool ends_link(Slice rest, Slice title)
{
    const char *named = memmem(rest.data, rest.length, title.data, title.length);
    if (!named)
        return !passage_has_words(rest);
    return !passage_has_words(slice_between(rest.data, named)) &&
           !passage_has_words(slice_between(named + title.length, slice_end(rest)));
}

static bool is_trailer(Slice rest, Slice title)
{
    static const char *const links[] = {"Read more",         "Read More",
                                        "READ MORE",         "Read the full story",
                                        "Read full story",   "Read the full article",
                                        "Read full article", "Continue reading",
                                        "Continue Reading",  NULL};
    if (slice_starts_with(rest, slice_of("The post ")))
        return find(rest, " appeared first on ") || find(rest, " first appeared on ");
    size_t length = passage_mark_length(rest, links);
    return length && ends_link(slice_after(rest, length), title);
}

static Slice without_tweet_link(Slice plain)
{
    const char *link = find(last_bytes(plain, LONGEST_CUT_NOTE), "… https://t.co/");
    const char *cut = link ? link + strlen("…") : NULL;
    bool is_last = cut && !memchr(cut + 1, ' ', (size_t)(slice_end(plain) - cut - 1));
    return is_last ? slice_between(plain.data, cut) : plain;
}

Slice excerpt_without_trailer(Slice plain, Slice title)
{
    plain = slice_trim(plain);
    const char *end = slice_end(plain);
    for (const char *at = last_bytes(plain, LONGEST_TRAILER).data;
         (at = scan_for(at, end, 'R', 'C', 'T')) < end; at++)
        if (is_trailer(slice_between(at, end), title))
            return slice_trim(slice_between(plain.data, at));
    return without_tweet_link(plain);
}

size_t excerpt_visible_length(Slice text)
{
    const char *cut = find(last_bytes(text, LONGEST_CUT_NOTE), "… ");
    const char *end = cut ? cut : slice_end(text);
    size_t length = (size_t)(end - text.data);
    for (const char *at = text.data; (at = memchr(at, '<', (size_t)(end - at)));) {
        const char *close = memchr(at, '>', (size_t)(end - at));
        if (!close)
            break;
        length -= (size_t)(close - at);
        at = close;
    }
    return length;
}

bool excerpt_is_withheld(Slice text)
{
    return slice_equal(text, slice_of("[removed]")) || slice_equal(text, slice_of("[deleted]")) ||
           (slice_starts_with(text, slice_of("ONLY AVAILABLE IN ")) &&
            slice_ends_with(text, slice_of(" PLANS")));
}
