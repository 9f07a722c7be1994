/* Limits of the servers, each with its reason. docs/api.md lists them. */
#pragma once

/* Each connection has a thread. A browser keeps six open, and an event stream lasts all day. */
#define LIMIT_HTTP_CONNECTIONS 256

/* Queries that compute at once. More would only share the cores and add up their memory. */
#define LIMIT_HTTP_QUERIES 8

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
#define LIMIT_SOCKET_CALLS 64

/* Someone may be reading a long result in a pager. */
#define LIMIT_SOCKET_IDLE_SECONDS 600

/* A frame holds a block of results and one more row, which may hold a record several times over,
 * escaped. */
#define LIMIT_FRAME_BYTES (256 << 20)

/* Rows of one `ratio` over all its queries; their counts are held until they are printed. */
#define LIMIT_RATIO_ROWS 5000000

/* Changed rows in one event. Past this a client does better to fetch what it shows. */
#define LIMIT_EVENT_ROWS 10000
