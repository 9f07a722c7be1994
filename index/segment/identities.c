#include "index/segment/identities.h"

#include "index/segment/filter.h"
#include "index/segment/sections.h"

static bool is_format1(const Segment *segment)
{
    return segment->header.preamble.version == 1;
}

uint16_t story_flags(const Segment *segment, uint32_t story)
{
    bool old_key = segment_has_format1_keys(segment) &&
                   (is_format1(segment) || section_value(segment, SECTION_FORMAT1_KEYS, story));
    return (uint16_t)section_value(segment, SECTION_FLAGS, story) |
           (old_key ? RECORD_FORMAT1_KEY : 0);
}

uint64_t story_alias(const Segment *segment, uint32_t story)
{
    return section_value(segment, SECTION_ALIASES, story);
}

/* The line always fits a column, since a merge may write it to one. */
static uint64_t story_line(const Segment *segment, uint32_t story)
{
    LineTrend trend;
    section_copy(segment, SECTION_LINE_TREND, 0, &trend, sizeof trend);
    uint64_t line = trend.first + trend.step * story + section_value(segment, SECTION_LINES, story);
    if (line >> COLUMN_WIDTH_MAX == 0)
        return line;
    segment_mark_damaged(segment, "a story's line is impossible");
    return 0;
}

RecordVersion story_version(const Segment *segment, uint32_t story)
{
    RecordVersion version = {
        .content = section_value(segment, SECTION_CONTENTS, story),
        .updated = (int64_t)section_value(segment, SECTION_UPDATED, story),
        .flags = story_flags(segment, story),
        .alias = story_alias(segment, story),
        .line = story_line(segment, story),
    };
    section_copy(segment, SECTION_STREAMS, section_value(segment, SECTION_STORY_STREAMS, story),
                 &version.stream, sizeof version.stream);
    return version;
}

bool segment_has_aliases(const Segment *segment)
{
    return segment->header.sections[SECTION_ALIASES].width > 0;
}

bool segment_has_format1_keys(const Segment *segment)
{
    return is_format1(segment) || segment->header.sections[SECTION_FORMAT1_KEYS].width > 0;
}

static bool has_prefixes(const Segment *segment)
{
    return segment->header.sections[SECTION_IDENTITY_PREFIXES].length > 0;
}

Identity identities_at(const Segment *segment, uint32_t rank)
{
    if (!has_prefixes(segment)) {
        Identity whole;
        section_copy(segment, SECTION_IDENTITIES, rank, &whole, sizeof whole);
        return whole;
    }
    IdentityRest rest;
    section_copy(segment, SECTION_IDENTITIES, rank, &rest, sizeof rest);
    uint64_t prefix = section_bounds(segment, SECTION_IDENTITY_PREFIXES, rank).end;
    return (Identity){prefix << IDENTITY_PREFIX_BITS | rest.high, rest.low};
}

/* Whether the identity of a rank sorts before `identity`. The prefix nearly always decides. */
static bool is_before(const Segment *segment, uint32_t rank, Identity identity)
{
    if (has_prefixes(segment)) {
        uint64_t prefix = section_bounds(segment, SECTION_IDENTITY_PREFIXES, rank).end;
        if (prefix != identity.high >> IDENTITY_PREFIX_BITS)
            return prefix < identity.high >> IDENTITY_PREFIX_BITS;
    }
    return identity_compare(identities_at(segment, rank), identity) < 0;
}

uint32_t identities_story(const Segment *segment, uint32_t rank)
{
    uint64_t story = section_value(segment, SECTION_IDENTITY_STORIES, rank);
    if (story < segment->header.info.stories)
        return (uint32_t)story;
    segment_mark_damaged(segment, "an identity belongs to no story");
    return 0;
}

RecordVersion identities_version(const Segment *segment, uint32_t rank)
{
    RecordVersion version = story_version(segment, identities_story(segment, rank));
    version.identity = identities_at(segment, rank);
    return version;
}

uint32_t *identities_ranks(const Segment *segment)
{
    uint32_t stories = segment->header.info.stories;
    uint32_t *ranks = g_new0(uint32_t, stories);
    for (uint32_t rank = 0; rank < stories; rank++)
        ranks[identities_story(segment, rank)] = rank;
    return ranks;
}

uint32_t identities_find(const Segment *segment, Identity identity)
{
    uint32_t stories = segment->header.info.stories;
    FilterProbe probe = identity_probe(identity.high, identity_filter_words(stories));
    uint32_t word = 0;
    section_copy(segment, SECTION_IDENTITY_FILTER, probe.word, &word, sizeof word);
    if ((word & probe.bits) != probe.bits)
        return RANK_NONE;

    uint32_t begin = 0;
    for (uint32_t end = stories; begin < end;) {
        uint32_t middle = begin + (end - begin) / 2;
        if (is_before(segment, middle, identity))
            begin = middle + 1;
        else
            end = middle;
    }
    bool found = begin < stories && identity_compare(identities_at(segment, begin), identity) == 0;
    return found ? begin : RANK_NONE;
}
