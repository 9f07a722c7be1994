/* The store's bounds, each with its reason. docs/operations.md lists those that users meet. */
#pragma once

/* A feed that has gone wholly bad must not fill the disk. */
#define LIMIT_REJECTED_BYTES (256 << 20)

/* Each file of rejects counts as at least this much, which bounds their number too. */
#define LIMIT_REJECTED_FILE_FLOOR (32 << 10)

/* Files that a flush holds open while the disk catches up; far below any `ulimit -n`. */
#define LIMIT_UNSYNCED_FILES 16

/* Each segment is a memory map, of which Linux allows a process 65,530, and costs every query a
 * look-up. Above this many, intake waits for merges. */
#define LIMIT_STORE_SEGMENTS 8192

/* Intake also waits for merges when a month has this many segments of about one size. */
#define LIMIT_TIER_SEGMENTS 128

/* How often a reader starts again because a writer has replaced the manifest under it. That takes a
 * whole commit each time, so the limit is not reached in practice. */
#define LIMIT_MANIFEST_RACES 100
