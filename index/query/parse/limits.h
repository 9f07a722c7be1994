/* Limits of watch:NAME, each with its reason. docs/queries.md lists them. */
#pragma once

/* The longest chain of watches in which each uses the next. Each link takes up to three of the
 * levels of LIMIT_QUERY_DEPTH. */
#define LIMIT_WATCH_CHAIN 16

/* All the watches that use others, written out. A few short watches can stand for a great deal of
 * text, which is held in memory and parsed at every start. */
#define LIMIT_WRITTEN_OUT_BYTES (16 << 20)
