/* Finds the items of an RSS or Atom document. The formats are read by one set of rules, because
 * real feeds borrow each other's elements. */
#pragma once

#include "consumer/feed/feed.h"

/* Works as feed_read does, for one document that follows `lines_before` other lines. */
bool xml_feed_read(Slice bytes, uint64_t lines_before, const FeedOrigin *origin, FeedOutput output,
                   GError **error);
