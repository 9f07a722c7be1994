/* The parts of a story's URL that say which page it is. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

/* Returns `url` without the parameters that only record how a reader came to the page, such as
 * utm_source. The result is `url` itself, or lies in `scratch`. Stored identities depend on it. */
Slice url_without_tracking(Slice url, Buffer *scratch);

/* The same, and also without what tells spellings of one address apart: http or https, a leading
 * `www.`, the host's case and default port, and a slash at the end of the path. */
Slice url_page(Slice url, Buffer *scratch);

/* The host and port, without a leading `www.`. It is empty if `url` names no host. */
Slice url_host(Slice url);
