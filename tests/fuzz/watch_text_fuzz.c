/* The text that people give for watches and their sinks: a file of watches, and a Redis URL. */
#include "sink/redis/url.h"
#include "window/watch/list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) import_error = NULL;
    g_autoptr(GPtrArray) watches = watch_import(text, size, &import_error);
    g_assert(!watches != !import_error);

    g_autoptr(GError) url_error = NULL;
    g_autoptr(RedisUrl) url = redis_url_parse(text, &url_error);
    g_assert(url ? url->endpoints->len > 0 && url->shown : url_error != NULL);
    return 0;
}
