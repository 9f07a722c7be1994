#include "index/store/resolve_contest.h"

#include "index/limits.h"
#include "index/segment/builder.h"
#include "index/segment/identities.h"
#include "index/store/resolve_index.h"

/* A version that a newcomer may be compared with. */
typedef struct {
    Version *version;
    Match match;
    bool beaten;
} Rival;

struct Contest {
    GArray *parts;
    const StoreRound *round;
    GPtrArray *versions;
    VersionIndex *index;
    GHashTable *ranks; /* by segment, the result of identities_ranks, for those that needed it */
    VersionReader reader;
    Buffer rivals; /* of Rival, for the newcomer that is being decided */
    /* The number of its story's superseded versions, and the one with the earliest update time. */
    size_t superseded_count;
    Version *earliest_superseded;
};

static void version_free(void *data)
{
    g_free(((Version *)data)->sketch);
    g_free(data);
}

Contest *contest_new(GArray *parts, const StoreRound *round)
{
    Contest *contest = g_new(Contest, 1);
    *contest = (Contest){
        .parts = parts,
        .round = round,
        .versions = g_ptr_array_new_with_free_func(version_free),
        .index = version_index_new(&contest->reader),
        .ranks = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    return contest;
}

static Version *version_new(Contest *contest, uint32_t part, uint32_t story, Identity identity)
{
    const Segment *segment = parts_at(contest->parts, part)->segment;
    Version *version = g_new(Version, 1);
    *version = (Version){
        .record = story_version(segment, story),
        .time = segment_time(segment, story),
        .segment = segment,
        .part = part,
        .story = story,
        .title_holder = version,
        .body_holder = version,
    };
    version->record.identity = identity;
    g_ptr_array_add(contest->versions, version);
    return version;
}

void contest_add_stored(Contest *contest, uint32_t part, uint32_t story, Identity identity)
{
    version_index_add(contest->index, version_new(contest, part, story, identity));
}

static Rival *rivals_begin(const Contest *contest)
{
    return BUFFER_ITEMS(&contest->rivals, Rival);
}

static Rival *rivals_end(const Contest *contest)
{
    return rivals_begin(contest) + BUFFER_COUNT(&contest->rivals, Rival);
}

/* The search for one newcomer's rivals. */
typedef struct {
    Contest *contest;
    Version *newcomer;
    bool conflicts;
} Comparison;

static bool compare_with(void *context, Version *version)
{
    Comparison *comparison = context;
    Contest *contest = comparison->contest;
    if (version->rival_of == comparison->newcomer)
        return true;
    Match match = rule_match(&contest->reader, comparison->newcomer, version);
    comparison->conflicts |= match == MATCH_CONFLICT && version_is_story(version);
    if (match <= MATCH_CONFLICT)
        return false;
    version->rival_of = comparison->newcomer;
    BUFFER_PUSH(&contest->rivals, Rival, (Rival){version, match, false});
    return true;
}

/* Lists the versions that match the newcomer. Returns whether a different story shares a key. */
static bool find_rivals(Contest *contest, Version *newcomer)
{
    contest->rivals.length = 0;
    buffer_reserve(&contest->rivals, 0);
    Comparison comparison = {contest, newcomer, false};
    bool is_crowded = version_index_visit(contest->index, newcomer, compare_with, &comparison);
    return is_crowded || comparison.conflicts;
}

static bool is_superseded(const Version *version)
{
    return version->record.flags & RECORD_SUPERSEDED;
}

/* The weakest match that counts beside `best`. */
static Match least_beside(Match best)
{
    return best == MATCH_EQUAL ? MATCH_KEY : MIN(best, MATCH_SIMILAR);
}

static void note_superseded(Contest *contest, Version *version)
{
    const Version *earliest = contest->earliest_superseded;
    int64_t updated = version->record.updated;
    contest->superseded_count++;
    if (updated && (!earliest || updated < earliest->record.updated))
        contest->earliest_superseded = version;
}

/* Leaves only the rivals whose match counts, and returns what the superseded versions among them
 * say. One story may have left several tombstones, so an equal one does not rule out the others. */
static StoryHistory narrow_rivals(Contest *contest, const Version *newcomer)
{
    Match best = MATCH_NONE;
    bool equals_story = false;
    for (Rival *rival = rivals_begin(contest); rival < rivals_end(contest); rival++) {
        best = is_superseded(rival->version) ? best : MAX(best, rival->match);
        equals_story |= rival->match == MATCH_EQUAL && version_is_story(rival->version);
    }
    StoryHistory history = {0};
    contest->superseded_count = 0;
    contest->earliest_superseded = NULL;
    Rival *kept = rivals_begin(contest);
    for (Rival *rival = rivals_begin(contest); rival < rivals_end(contest); rival++) {
        const Version *version = rival->version;
        bool is_strict = version_is_story(version) || (equals_story && !is_superseded(version));
        if (rival->match < (is_strict ? least_beside(best) : MIN(best, MATCH_SIMILAR)))
            continue;
        if (!is_superseded(version)) {
            *kept++ = *rival;
            continue;
        }
        note_superseded(contest, rival->version);
        history.updated = MAX(history.updated, version->record.updated);
        history.repeats |= version->record.content == newcomer->record.content;
    }
    contest->rivals.length = (size_t)(kept - rivals_begin(contest)) * sizeof *kept;
    return history;
}

static void drop(Contest *contest, Version *version)
{
    version->dropped = true;
    if (!version->segment)
        return;
    Part *part = parts_at(contest->parts, version->part);
    deletions_drop(&part->deletions, part_stories(part), version->story);
}

static Identity identity_of(Contest *contest, const Version *version)
{
    if (version_has_identity(version))
        return version->record.identity;
    uint32_t *ranks = g_hash_table_lookup(contest->ranks, version->segment);
    if (!ranks) {
        ranks = identities_ranks(version->segment);
        g_hash_table_insert(contest->ranks, (void *)version->segment, ranks);
    }
    return identities_at(version->segment, ranks[version->story]);
}

/* Adds a tombstone that matches whatever `loser` did, and otherwise is as `record` says. */
static void add_tombstone(Contest *contest, Version *loser, RecordVersion record)
{
    const unsigned key_flags =
        RECORD_FLOATING | RECORD_GUID | RECORD_ROW_NUMBER | RECORD_FORMAT1_KEY;
    record.identity = identity_of(contest, loser);
    record.alias = loser->record.alias;
    record.flags = (record.flags & (RECORD_STREAMED | RECORD_SUPERSEDED)) | RECORD_WITHDRAWN |
                   (loser->record.flags & key_flags);
    Version *tombstone = g_new(Version, 1);
    *tombstone = (Version){
        .record = record,
        .time = loser->time,
        .sketch = g_memdup2(version_sketch(&contest->reader, loser, true), sizeof(Sketch)),
        .sampled = true,
    };
    g_ptr_array_add(contest->versions, tombstone);
    version_index_add(contest->index, tombstone);
}

/* If only one of the two has an update time, they cannot be ordered when the loser comes again. It
 * is therefore remembered. At the limit, only the latest update time must still be.
 *
 * A winner whose update time was already known is part of a stream that is being read again. The
 * loser then comes later in that stream and must be able to return, so it is not remembered. */
static void supersede(Contest *contest, Version *loser, const Version *winner, StoryHistory history)
{
    RecordVersion record = loser->record;
    bool is_story = version_is_story(loser);
    bool is_full = contest->superseded_count >= LIMIT_SUPERSEDED_VERSIONS;
    bool is_new_update = winner->record.updated > history.updated;
    if (record.updated ? !winner->record.updated : is_new_update && is_story && !is_full) {
        if (is_full && contest->earliest_superseded)
            drop(contest, contest->earliest_superseded);
        record.content = is_story ? record.content : 0;
        record.flags |= RECORD_SUPERSEDED;
        add_tombstone(contest, loser, record);
    }
    drop(contest, loser);
}

/* `earlier` is the story that `version` replaces, or NULL. */
static void keep_text(Version *version, const Version *earlier)
{
    unsigned flags = version->record.flags;
    if (flags & RECORD_KEEPS_TITLE)
        version->title_holder = earlier ? earlier->title_holder : NULL;
    if (flags & RECORD_KEEPS_BODY)
        version->body_holder = earlier ? earlier->body_holder : NULL;
    if (flags & RECORD_KEEPS_TEXT)
        g_clear_pointer(&version->sketch, g_free);
}

static bool tells_of_other_story(Contest *contest, const Rival *rival)
{
    if (rival->match != MATCH_ID_ONLY)
        return false;
    const Sketch *sketch = version_sketch(&contest->reader, rival->version, false);
    return sketch->title || sketch->body;
}

/* A story that loses to one rival still replaces those that it beats. So an early version that is
 * read again, and no longer resembles the stored one, is replaced by the version between them. */
static Outcome settle_story(Contest *contest, Version *story, StoryHistory history, bool wins,
                            bool conflicts)
{
    bool repeats = false;
    bool replaces = false;
    const Version *earlier = NULL;
    for (Rival *rival = rivals_begin(contest); rival < rivals_end(contest); rival++) {
        Version *version = rival->version;
        bool is_story = version_is_story(version);
        bool is_equal = is_story && version->record.content == story->record.content;
        repeats |= is_equal;
        if (!rival->beaten || (!is_story && (!wins || tells_of_other_story(contest, rival))))
            continue;
        replaces |= is_story && !is_equal;
        earlier = is_story ? version : earlier;
        supersede(contest, version, story, history);
    }
    if (wins) {
        keep_text(story, earlier);
        version_index_add(contest->index, story);
    } else {
        drop(contest, story);
    }
    if (replaces || repeats)
        return replaces ? OUTCOME_REPLACED : OUTCOME_UNCHANGED;
    if (!wins)
        return OUTCOME_OUTDATED;
    return conflicts && !contest->rivals.length ? OUTCOME_CONFLICT : OUTCOME_ADDED;
}

/* A withdrawal may know less of a story than the stored version did, such as only its id. That
 * version then leaves a tombstone of its own, so that no copy of it can return. */
static Outcome settle_withdrawal(Contest *contest, Version *withdrawal, StoryHistory history,
                                 bool wins)
{
    Outcome outcome = OUTCOME_UNCHANGED;
    bool is_kept = wins;
    for (Rival *rival = rivals_begin(contest); rival < rivals_end(contest); rival++)
        is_kept &= rival->match != MATCH_ID_ONLY || !version_is_story(rival->version);
    for (Rival *rival = rivals_begin(contest); rival < rivals_end(contest); rival++) {
        Version *version = rival->version;
        if (version_is_story(version) && outcome != OUTCOME_DELETED)
            outcome = rival->beaten ? OUTCOME_DELETED : OUTCOME_OUTDATED;
        if (!rival->beaten)
            continue;
        if (!is_kept || !rule_covers(&contest->reader, withdrawal, version)) {
            RecordVersion record = withdrawal->record;
            record.content = version->record.content;
            add_tombstone(contest, version, record);
        }
        supersede(contest, version, withdrawal, history);
    }
    if (!is_kept) {
        drop(contest, withdrawal);
        return outcome;
    }
    Part *part = parts_at(contest->parts, withdrawal->part);
    deletions_hide(&part->deletions, part_stories(part), withdrawal->story);
    version_index_add(contest->index, withdrawal);
    return outcome;
}

Outcome contest_decide(Contest *contest, uint32_t part, uint32_t story, Identity identity)
{
    Version *newcomer = version_new(contest, part, story, identity);
    bool conflicts = find_rivals(contest, newcomer);
    StoryHistory history = narrow_rivals(contest, newcomer);
    bool wins = true;
    for (Rival *rival = rivals_begin(contest); rival < rivals_end(contest); rival++) {
        rival->beaten = rule_wins(&newcomer->record, &rival->version->record, history);
        wins &= rival->beaten;
    }
    return version_is_story(newcomer) ? settle_story(contest, newcomer, history, wins, conflicts)
                                      : settle_withdrawal(contest, newcomer, history, wins);
}

static void append_sealed(Contest *contest, SegmentBuilder *builder)
{
    g_autoptr(GArray) sealed = segment_builder_seal(builder);
    for (size_t i = 0; i < sealed->len; i++) {
        Part part = part_of_segment(g_array_index(sealed, SealedSegment, i).segment);
        for (uint32_t story = 0; story < part_stories(&part); story++) {
            if (story_flags(part.segment, story) & RECORD_WITHDRAWN)
                deletions_hide(&part.deletions, part_stories(&part), story);
        }
        g_array_append_val(contest->parts, part);
    }
}

static void append_amendments(Contest *contest)
{
    g_autoptr(SegmentBuilder) builder = NULL;
    for (size_t i = 0; i < contest->versions->len; i++) {
        Version *version = contest->versions->pdata[i];
        bool keeps_text = version_is_story(version) && version->record.flags & RECORD_KEEPS_TEXT;
        if (version->dropped || (version->segment && !keeps_text))
            continue;
        if (!builder)
            builder = segment_builder_new();
        if (segment_builder_is_full(builder))
            append_sealed(contest, builder);
        if (!keeps_text) {
            segment_builder_add_tombstone(builder, version->time, &version->record, version->sketch,
                                          i);
            continue;
        }
        Record record = version_read(&contest->reader, version);
        record.version.flags &= ~RECORD_KEEPS_TEXT;
        segment_builder_add(builder, &record, i);
        drop(contest, version);
    }
    if (builder)
        append_sealed(contest, builder);
}

void contest_finish(Contest *contest)
{
    append_amendments(contest);
    version_index_free(contest->index);
    g_hash_table_unref(contest->ranks);
    g_ptr_array_unref(contest->versions);
    version_reader_clear(&contest->reader);
    buffer_clear(&contest->rivals);
    g_free(contest);
}
