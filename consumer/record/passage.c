#include "consumer/record/passage.h"

#include "base/scan.h"
#include "index/text/markup.h"

#include <unicode/utf8.h>

enum {
    /* A copy of a passage nearly always has its first, middle or last bytes exactly as they are. */
    PROBE_BYTES = 12,
    PROBES = 3,
    LONGEST_TAG = 2048, /* looking further back from every sentence would take quadratic time */
    NEARBY_BYTES = 1024,
    PLAIN_MARGIN = 16,   /* room for other punctuation within a passage */
    MARKUP_MARGIN = 200, /* room for its markup too */
};

/* Writes a character that is not ASCII as words_of does, and returns its length there. */
static size_t write_wide(const char *text, char *to)
{
    gunichar character = g_utf8_get_char(text);
    if (g_unichar_isalnum(character) || g_unichar_ismark(character))
        return (size_t)g_unichar_to_utf8(g_unichar_tolower(character), to);
    *to = ' ';
    return to[-1] != ' ';
}

/* The words of `plain` in lower case, with one space before and after each. */
static GString *words_of(Slice plain)
{
    const char case_bit = 'a' - 'A'; /* digits have it set too */
    /* Lower case takes at most half as many bytes again. */
    GString *words = g_string_sized_new(2 * plain.length + 2);
    char *to = words->str;
    *to++ = ' ';
    for (const char *at = plain.data, *end = slice_end(plain); at < end;) {
        char byte = *at;
        if (g_ascii_isalnum(byte)) {
            *to++ = (char)(byte | case_bit);
            at++;
        } else if (byte & ~G_MAXINT8) {
            to += write_wide(at, to);
            at = g_utf8_next_char(at);
        } else {
            *to = ' ';
            to += to[-1] != ' ';
            at++;
        }
    }
    if (to[-1] != ' ')
        *to++ = ' ';
    return g_string_set_size(words, (size_t)(to - words->str));
}

bool passage_has_words(Slice plain)
{
    for (const char *at = plain.data; at < slice_end(plain); at = g_utf8_next_char(at))
        if (g_unichar_isalnum(g_utf8_get_char(at)))
            return true;
    return false;
}

size_t passage_mark_length(Slice text, const char *const *marks)
{
    for (; text.length && *marks; marks++)
        if (**marks == text.data[0] && slice_starts_with(text, slice_of(*marks)))
            return strlen(*marks);
    return 0;
}

/* Whether `place` may lie in a tag, a script, a style or a comment, where no query finds words. */
static bool may_be_hidden(Slice text, const char *place)
{
    Slice before = slice_between(place - MIN(place - text.data, LONGEST_TAG), place);
    const char *open = memrchr(before.data, '<', before.length);
    Slice tag = slice_between(open ? open : place, place);
    return slice_ends_with(before, slice_of("=\"")) ||
           slice_ends_with(before, slice_of("=&quot;")) ||
           (open && !memchr(tag.data, '>', tag.length)) ||
           slice_starts_with(tag, slice_of("<script")) ||
           slice_starts_with(tag, slice_of("<style"));
}

/* The search starts at the passage's position, where a copy of a text goes on, and wraps around. */
static const char *find_shown(const Passage *passage, Slice text, Slice bytes)
{
    Slice ahead = slice_after(text, MIN(passage->position, text.length));
    const char *found = memmem(ahead.data, ahead.length, bytes.data, bytes.length);
    if (!found && passage->position)
        found = memmem(text.data, MIN(passage->position + bytes.length, text.length), bytes.data,
                       bytes.length);
    return found && !may_be_hidden(text, found) ? found : NULL;
}

static bool is_at(const Passage *passage, Slice text, const char *start)
{
    Slice rest = slice_between(start, slice_end(text));
    size_t length = passage->text.length;
    return slice_starts_with(rest, passage->text) &&
           (start == text.data || !g_ascii_isalnum(start[-1])) &&
           (passage->is_cut || rest.length == length || !g_ascii_isalnum(start[length]));
}

static Slice around(Slice text, size_t offset, size_t length, size_t margin)
{
    size_t begin = offset - MIN(offset, margin);
    size_t end = MIN(offset + length + margin, text.length);
    while (begin && U8_IS_TRAIL(text.data[begin]))
        begin--;
    while (end < text.length && U8_IS_TRAIL(text.data[end]))
        end++;
    return (Slice){text.data + begin, end - begin};
}

/* Compares words, around the offset at which the passage would start. */
static bool is_near(const Passage *passage, Slice text, size_t offset, size_t margin)
{
    Slice window = around(text, offset, passage->text.length, margin);
    if (scan_for(window.data, slice_end(window), '<', '>', '&') < slice_end(window))
        window = around(text, offset, passage->text.length, MARKUP_MARGIN);
    g_autoptr(GString) plain = g_string_sized_new(window.length);
    markup_strip(window, plain);
    g_autoptr(GString) known = words_of((Slice){plain->str, plain->len});
    g_autoptr(GString) sought = words_of(passage->text);
    return memmem(known->str, known->len, sought->str, sought->len - passage->is_cut) != NULL;
}

bool passage_find(Passage *passage, Slice text)
{
    Slice sought = passage->text;
    size_t probe = MIN(sought.length, PROBE_BYTES);
    size_t compared = SIZE_MAX;
    for (size_t i = 0; i < PROBES; i++) {
        size_t lead = (sought.length - probe) * i / (PROBES - 1);
        /* Only the first probe is worth a search of the whole text. */
        Slice searched = {text.data,
                          i ? MIN(passage->position + NEARBY_BYTES, text.length) : text.length};
        const char *found = find_shown(passage, searched, (Slice){sought.data + lead, probe});
        if (!found)
            continue;
        size_t offset = (size_t)(found - text.data) - MIN(lead, (size_t)(found - text.data));
        if ((i == 0 && is_at(passage, text, found)) ||
            (offset != compared && is_near(passage, text, offset, PLAIN_MARGIN))) {
            passage->position = offset + sought.length - probe;
            return true;
        }
        compared = offset;
    }
    /* One difference can spoil every probe of a short passage. Summaries quote a story's start. */
    return sought.length < PROBES * PROBE_BYTES && compared == SIZE_MAX &&
           is_near(passage, text, 0, MARKUP_MARGIN);
}
