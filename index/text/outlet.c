/* Recognises the outlet's name that aggregators append to a title. It is seldom spelled quite like
 * the source field: `Times of India` for `The Times of India`, `Gizmodo` for `Gizmodo.com`. */
#include "base/lanes.h"
#include "index/text/markup.h"

enum {
    OUTLET_BYTES_MAX = 96,
    DOMAIN_ENDING_MAX = 4,
    ASCII_END = 0x80
};

typedef struct {
    char bytes[OUTLET_BYTES_MAX];
    size_t length;
} OutletKey;

static Slice without_prefix(Slice name, Slice prefix)
{
    if (name.length > prefix.length && g_ascii_tolower(*name.data) == *prefix.data &&
        g_ascii_strncasecmp(name.data, prefix.data, prefix.length) == 0)
        return (Slice){name.data + prefix.length, name.length - prefix.length};
    return name;
}

/* Drops `.com`, `.co.uk` and the like. */
static Slice without_domain(Slice name)
{
    for (;;) {
        size_t dot = name.length;
        while (dot && g_ascii_islower(name.data[dot - 1]))
            dot--;
        size_t ending = name.length - dot;
        if (dot < 2 || name.data[dot - 1] != '.' || ending < 2 || ending > DOMAIN_ENDING_MAX)
            return name;
        name.length = dot - 1;
    }
}

/* The name's letters and digits in lower case, without `The`, `www.`, a domain or `News`. */
static void outlet_key(Slice name, OutletKey *key)
{
    static const Slice news = {"news", sizeof "news" - 1};
    while (name.length && name.data[name.length - 1] == ' ')
        name.length--;
    name = without_domain(without_prefix(without_prefix(name, slice_of("www.")), slice_of("the")));
    size_t length = 0;
    for (size_t i = 0; i < name.length && length < OUTLET_BYTES_MAX; i++) {
        char byte = name.data[i];
        key->bytes[length] = (char)(g_ascii_isupper(byte) ? byte - 'A' + 'a' : byte);
        length += g_ascii_isalnum(byte) || (unsigned char)byte >= ASCII_END;
    }
    bool ends_in_news = length > news.length &&
                        slice_equal((Slice){key->bytes + length - news.length, news.length}, news);
    key->length = ends_in_news ? length - news.length : length;
}

static bool names_outlet(Slice suffix, Slice source)
{
    if (slice_equal(suffix, source))
        return true;
    OutletKey found;
    OutletKey wanted;
    outlet_key(suffix, &found);
    outlet_key(source, &wanted);
    return wanted.length &&
           slice_equal((Slice){found.bytes, found.length}, (Slice){wanted.bytes, wanted.length});
}

/* The length of the separator, spaces included, that `text` starts with; or 0. */
static size_t separator_length(Slice text)
{
    static const char *const separators[] = {" - ", " | ", " – ", " — "};
    for (size_t i = 0; i < G_N_ELEMENTS(separators); i++)
        if (slice_starts_with(text, slice_of(separators[i])))
            return strlen(separators[i]);
    return 0;
}

/* A bit for each of 16 bytes that is a space before something other than a letter or digit. */
static unsigned separator_starts(const char *text)
{
    return (unsigned)(lanes_mask(lanes_equal(lanes_load(text), ' ')) &
                      ~lanes_mask(lanes_alphanumeric(lanes_load(text + 1))));
}

/* Returns the offset of the last space in [begin, end) that is not followed by a letter or digit,
 * or 0 if there is none. `end` must be less than the title's length. */
static size_t last_separator(Slice title, size_t begin, size_t end)
{
    for (; end > begin && end >= LANES; end -= LANES) {
        unsigned starts = separator_starts(title.data + end - LANES);
        if (starts) {
            size_t found = end - LANES + g_bit_storage(starts) - 1;
            return found >= begin ? found : 0;
        }
    }
    while (end > begin)
        if (title.data[--end] == ' ' && !g_ascii_isalnum(title.data[end + 1]))
            return end;
    return 0;
}

size_t markup_title_length(Slice title, Slice source)
{
    if (!source.length || !title.length)
        return title.length;
    /* The search continues after a match, because both the outlet and an aggregator may have added
     * the name. */
    for (size_t end = title.length - 1;
         (end = last_separator(title, title.length - MIN(title.length, OUTLET_BYTES_MAX), end));) {
        Slice rest = {title.data + end, title.length - end};
        size_t skip = separator_length(rest);
        if (skip && names_outlet((Slice){rest.data + skip, rest.length - skip}, source))
            title.length = end--;
    }
    return title.length;
}
