/* Limits of the servers, each with its reason. docs/api.md lists them. */
#pragma once

/* Each connection has a thread. What the limits on requests leave of these is for probes, pages,
 * a cluster's requests, and connections that are idle between requests. */
#define LIMIT_HTTP_CONNECTIONS 1024

/* Each open dashboard holds one event stream, all day. */
#define LIMIT_HTTP_EVENT_STREAMS 256

/* Commands that read. Most of so many would be waiting for their turn. */
#define LIMIT_HTTP_READS 256

/* A long reply lasts as long as its client takes to read it, and keeps a snapshot alive. */
#define LIMIT_HTTP_LONG_REPLIES 128

/* Commands that change something. They wait while the disk is full. */
#define LIMIT_HTTP_WRITES 128

/* A smaller budget for queries would leave no room for a few small ones beside a large one. */
#define LIMIT_QUERY_MEMORY_MIN (16 << 20)

/* A query computes for this long before it lets others have a turn. Most end within one slice. */
#define QUERY_SLICE_MICROSECONDS 50000

/* Of the queries that have computed for this long, only so many of the oldest get turns. If all of
 * them did, a crowd would run out of time together, and none would be answered. */
#define QUERY_LONG_MICROSECONDS 2000000
#define LIMIT_LONG_QUERIES 8

/* This bounds the request line and the headers. Longer queries go in the body of a POST. */
#define LIMIT_HTTP_HEAD_BYTES (128 << 10)

/* A body is held whole until it is durable. Larger loads belong to `replay`. */
#define LIMIT_HTTP_INPUT_BYTES (64 << 20)

/* A body of parameters has room for five queries of the greatest length, with every byte escaped.
 */
#define LIMIT_PARAMETER_BYTES (4 << 20)

/* This bounds the memory that the bodies of all requests hold together. */
#define LIMIT_HTTP_HELD_BYTES (256 << 20)

/* A client that has stopped reading keeps a snapshot alive until it is disconnected. */
#define LIMIT_HTTP_IDLE_SECONDS 30

/* This is long enough to export a hundred gigabytes. */
#define LIMIT_HTTP_BULK_SECONDS 3600

/* Commands on the Unix socket at once; more wait their turn. */
#define LIMIT_SOCKET_CALLS 256

/* Someone may be reading a long result in a pager. */
#define LIMIT_SOCKET_IDLE_SECONDS 600

/* A frame holds a block of results and one more row, which may hold a record several times over,
 * escaped. */
#define LIMIT_FRAME_BYTES (256 << 20)

/* Rows of one `ratio` over all its queries; their counts are held until they are printed. */
#define LIMIT_RATIO_ROWS 5000000

/* Changed rows in one event. Past this a client does better to fetch what it shows. */
#define LIMIT_EVENT_ROWS 10000

/* Each series costs a request to every shard of a cluster. For more watches than this, it is
 * quicker to fetch the stories that are not yet written. */
#define LIMIT_SHARDED_SERIES 200

/* A count starts again if one of a cluster's shards changes hands, up to this many times in all. */
#define LIMIT_SHARDED_ATTEMPTS 4
