/* Valid things that nodes send each other, from which fuzz targets make their seeds. */
#pragma once

#include "base/buffer.h"

/* Appends record batch entries of every kind: stories, an update, a withdrawal and a reject. */
void samples_add_entries(Buffer *entries);

/* Appends a request that delivers those entries, with a position. */
void samples_add_delivery(Buffer *request);
