/* Changes the lexicons of a monitor's directory (index/store/lexicons.h). */
#pragma once

#include "monitor/monitor.h"

/* Replaces them with an array of Lexicon, which may be empty. Call monitor_publish afterwards. */
bool monitor_set_lexicons(Monitor *monitor, const GPtrArray *lexicons, GError **error);
