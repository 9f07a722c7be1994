/* The store's bounds, each with its reason. docs/operations.md lists those that users meet. */
#pragma once

/* A feed that has gone wholly bad must not fill the disk. */
#define LIMIT_REJECTED_BYTES (256 << 20)

/* The oldest rejects are deleted down to this, so that the folder need seldom be listed. */
#define LIMIT_REJECTED_BYTES_KEPT (LIMIT_REJECTED_BYTES / 16 * 15)

/* A file of rejects counts as at least the block that it takes, which bounds their number too. */
#define LIMIT_REJECTED_FILE_FLOOR (4 << 10)

/* New rejects join the newest file until it is this large. Each commit writes that file again. */
#define LIMIT_REJECTED_FILE_BYTES (64 << 10)

/* Files that a flush holds open while the disk catches up; far below any `ulimit -n`. */
#define LIMIT_UNSYNCED_FILES 16

/* Each segment is a memory map, of which Linux allows a process 65,530, and costs every query a
 * look-up. Above this many, ingest waits for merges. */
#define LIMIT_STORE_SEGMENTS 8192

/* Ingest also waits for merges when a month has this many segments of about one size. */
#define LIMIT_TIER_SEGMENTS 128

/* How often a reader starts again because a writer has replaced the manifest under it. That takes a
 * whole commit each time, so the limit is not reached in practice. */
#define LIMIT_MANIFEST_RACES 100

/* The holder of a lease renews it this often. One that has not been renewed for the longer time is
 * taken to be a dead process's; the difference allows for clocks that disagree. */
#define LIMIT_LEASE_RENEWAL (10 * G_TIME_SPAN_SECOND)
#define LIMIT_LEASE_SILENCE (5 * G_TIME_SPAN_MINUTE)

/* A node keeps a retired segment for at least this long, for commands that cannot write a lease. */
#define LIMIT_RETIRED_SHORTEST (10 * G_TIME_SPAN_SECOND)

/* No reader keeps a retired segment for longer than this, so that one that hangs does no harm. */
#define LIMIT_RETIRED_LONGEST G_TIME_SPAN_DAY

/* A shard's retired segments may take this much space, or as much as its live ones if that is more.
 * Past it the oldest go, but only after a time in which the nodes have left them. */
#define LIMIT_RETIRED_BYTES (1 << 30)
#define LIMIT_RETIRED_CROWDED_AFTER (2 * G_TIME_SPAN_MINUTE)

/* The tone caches that a process keeps in memory: 16 million stories, or half as many mentions. The
 * rest are read from their files again. */
#define LIMIT_TONE_CACHE_BYTES (64 << 20)
