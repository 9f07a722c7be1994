/* The rule of docs/identity.md, for two records at a time: whether they are versions of one story,
 * and which of them wins. */
#pragma once

#include "index/segment/stored_record.h"

/* A story or tombstone that takes part in a round: a newcomer, or a stored one that it may match.
 */
typedef struct Version {
    RecordVersion record;
    int64_t time;
    const Segment *segment; /* NULL for a tombstone that the round itself has made */
    uint32_t part;
    uint32_t story;
    bool dropped;
    /* The versions whose segments hold its title and its body. That is itself, unless it keeps the
     * text of an earlier version. NULL if there was none to keep. */
    const struct Version *title_holder;
    const struct Version *body_holder;
    Sketch *sketch;                 /* NULL until it is needed */
    bool sampled;                   /* the sketch has its samples */
    const struct Version *rival_of; /* the last newcomer that it matched, or NULL */
} Version;

/* A stored version that was found only by its alias has none. */
static inline bool version_has_identity(const Version *version)
{
    return version->record.identity.high || version->record.identity.low;
}

static inline bool version_is_story(const Version *version)
{
    return !(version->record.flags & RECORD_WITHDRAWN);
}

/* Reads the text of versions. Zero it to begin. */
typedef struct {
    RecordReader own;
    RecordReader title;
    RecordReader body;
} VersionReader;

void version_reader_clear(VersionReader *reader);

/* Returns a story's record, which is valid until the reader is next used. */
Record version_read(VersionReader *reader, const Version *version);

/* Returns the version's sketch, with its samples if `sampled`. The version owns it. */
const Sketch *version_sketch(VersionReader *reader, Version *version, bool sampled);

typedef enum {
    MATCH_NONE,     /* they share no key */
    MATCH_CONFLICT, /* they share a key, but are different stories */
    /* A withdrawal shares an id with a story but has other text, as a notice of removal does. This
     * counts only if the newcomer has no better match. */
    MATCH_ID_ONLY,
    /* One is probably an edit of the other. This counts unless the newcomer has a MATCH_EQUAL. */
    MATCH_SIMILAR,
    MATCH_KEY,   /* their keys alone make them one story */
    MATCH_EQUAL, /* they share a key and have the same text */
} Match;

Match rule_match(VersionReader *reader, Version *newcomer, Version *stored);

/* What the superseded versions of a newcomer's story say about it. */
typedef struct {
    int64_t updated; /* the latest update time among them */
    bool repeats;    /* the newcomer is one of them over again */
} StoryHistory;

/* Whether `newcomer` takes the place of `stored`, which is a version of the same story. */
bool rule_wins(const RecordVersion *newcomer, const RecordVersion *stored, StoryHistory history);

/* Whether `withdrawal` will match every record that `stored` would have matched. */
bool rule_covers(VersionReader *reader, Version *withdrawal, Version *stored);
