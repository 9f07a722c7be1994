/* The dashboard's files, which are linked into the binary. */
#pragma once

#include "base/slice.h"

typedef struct {
    const char *media_type;
    Slice bytes;
} WebAsset;

/* `path` is that of a request, such as "/" or "/chart.js". */
bool web_asset_find(const char *path, WebAsset *asset);
