/* Keeps a replay from doubling stories that were loaded with other options, such as another
 * --input-tz. Nothing is remembered about past loads: records are looked up in the index, so a file
 * is recognised under any name or packing, and whichever release loaded it.
 *
 * The first records of every file are looked up, and as many more as a small share of the replay's
 * time allows. After one is found in the index, every chunk is checked before it is taken in. Once
 * a record would count twice the replay is refused, and the rest of the input is only read to learn
 * what the earlier load left. One thread uses a check. */
#pragma once

#include "consumer/replay/driver.h"

typedef struct ReloadCheck ReloadCheck;

/* Both arguments outlive the check. */
ReloadCheck *reload_check_new(ReplayDriver *driver, const ReplayDestination *destination,
                              GError **error);
void reload_check_free(ReloadCheck *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReloadCheck, reload_check_free)

/* Call it for each chunk, in order. The chunk must not be taken in if the replay is then refused.
 * Returns false if there is no use in reading on. */
bool reload_check_chunk(ReloadCheck *check, const Chunk *chunk);

bool reload_check_refuses(const ReloadCheck *check);

/* Sets ERROR_USAGE, with the way to do the load again. `took_any` says whether earlier chunks were
 * taken in. */
void reload_check_explain(const ReloadCheck *check, bool took_any, GError **error);
