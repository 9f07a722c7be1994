#include "api/web/assets.h"

#include <glib.h>

/* embed.cmake writes a line ASSET(symbol, name) for each file. */
#define ASSET(symbol, name) extern const char symbol[], symbol##_end[];
#include "web_assets.inc"
#undef ASSET

static const struct {
    const char *name;
    const char *begin;
    const char *end;
} files[] = {
#define ASSET(symbol, name) {name, symbol, symbol##_end},
#include "web_assets.inc" // NOLINT(readability-duplicate-include)
};

static const char *media_type_of(const char *name)
{
    if (g_str_has_suffix(name, ".html"))
        return "text/html; charset=utf-8";
    if (g_str_has_suffix(name, ".css"))
        return "text/css; charset=utf-8";
    return g_str_has_suffix(name, ".svg") ? "image/svg+xml" : "text/javascript; charset=utf-8";
}

bool web_asset_find(const char *path, WebAsset *asset)
{
    const char *name = strcmp(path, "/") == 0 ? "/index.html" : path;
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (strcmp(name, files[i].name) == 0) {
            Slice bytes = {files[i].begin, (size_t)(files[i].end - files[i].begin)};
            *asset = (WebAsset){media_type_of(name), bytes};
            return true;
        }
    }
    return false;
}
