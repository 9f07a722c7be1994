#include "consumer/poll/seen.h"

#include "consumer/poll/limits.h"

#include <stdlib.h>

GArray *seen_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(SeenItem));
}

static int compare_keys(const void *a, const void *b)
{
    uint64_t first = ((const SeenItem *)a)->key;
    uint64_t second = ((const SeenItem *)b)->key;
    return (first > second) - (first < second);
}

static int compare_latest_departure_first(const void *a, const void *b)
{
    int64_t first = ((const SeenItem *)a)->departed;
    int64_t second = ((const SeenItem *)b)->departed;
    return (first < second) - (first > second);
}

const SeenItem *seen_find(const GArray *seen, uint64_t key)
{
    if (seen->len == 0)
        return NULL;
    return bsearch(&(SeenItem){.key = key}, seen->data, seen->len, sizeof(SeenItem), compare_keys);
}

void seen_carry_over(GArray *current, const GArray *earlier, int64_t now)
{
    g_array_sort(current, compare_keys);
    g_autoptr(GArray) departed = seen_new();
    for (guint i = 0; i < earlier->len; i++) {
        SeenItem item = g_array_index(earlier, SeenItem, i);
        item.departed = item.departed ?: now;
        int64_t kept_for = item.first_polled ? POLL_REMEMBER_UNDATED : POLL_REMEMBER_DATED;
        if (item.departed > now - kept_for && !seen_find(current, item.key))
            g_array_append_val(departed, item);
    }
    g_array_sort(departed, compare_latest_departure_first);
    g_array_append_vals(current, departed->data, MIN(departed->len, LIMIT_DEPARTED_ITEMS));
    g_array_sort(current, compare_keys);
}

/* The text is base 64 of little-endian words. The same swap leads there and back. */
static void swap_words(void *items, size_t bytes)
{
    for (uint64_t *word = items; bytes >= sizeof *word; word++, bytes -= sizeof *word)
        *word = GUINT64_TO_LE(*word);
}

char *seen_encode(const GArray *seen)
{
    size_t bytes = seen->len * sizeof(SeenItem);
    g_autofree guchar *copy = g_memdup2(seen->data, bytes);
    swap_words(copy, bytes);
    return g_base64_encode(copy, bytes);
}

GArray *seen_decode(const char *text)
{
    gsize bytes = 0;
    g_autofree guchar *items = g_base64_decode(text, &bytes);
    swap_words(items, bytes);
    GArray *seen = g_array_append_vals(seen_new(), items, (guint)(bytes / sizeof(SeenItem)));
    g_array_sort(seen, compare_keys);
    return seen;
}
