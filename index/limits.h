/* Limits that users can meet, each with its reason. docs/operations.md lists them. */
#pragma once

/* Four times Kafka's default message size, and too small to exhaust a segment's codes. */
#define LIMIT_RECORD_BYTES (4 << 20)

/* Feeds nest about ten deep; walking a record recurses once a level. */
#define LIMIT_RECORD_DEPTH 128

/* Source and tags of one story. Each costs a code and a posting. */
#define LIMIT_RECORD_LABELS 256

/* Once this many stories share a key, a record is compared only with those that share its URL or
 * title too. Otherwise a feed that gave all its stories one guid would take quadratic time. */
#define LIMIT_STORIES_COMPARED 256

/* Replaced versions of one story that are remembered. Every later version is compared with each. */
#define LIMIT_SUPERSEDED_VERSIONS 64

/* Three-byte codes with 128 final bytes name 2,113,664 spellings. */
#define LIMIT_SEGMENT_FORMS 2000000

/* A merge holds about four times its output in memory. */
#define LIMIT_SEGMENT_BYTES (96 << 20)

/* The rebuilt copies of outdated segments that a process keeps in memory for its queries. Further
 * copies go to temporary files. */
#define LIMIT_REBUILT_BYTES (256 << 20)

/* Rebuilds that queries run at once. Each needs about as much memory as a merge. */
#define LIMIT_CONCURRENT_REBUILDS 2

/* Brand lists run to a few thousand names. */
#define LIMIT_QUERY_BYTES (256 << 10)

/* Parsing and evaluation recurse once a level. */
#define LIMIT_QUERY_DEPTH 64

/* Words that one wildcard, fuzzy or stem term may stand for in one segment. */
#define LIMIT_QUERY_EXPANSION 1000000

/* Rows of one series: a century of hours fits. */
#define LIMIT_BUCKETS 1000000

/* Every watch runs over every new segment. */
#define LIMIT_WATCHES 100000
