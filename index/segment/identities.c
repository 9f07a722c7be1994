#include "index/segment/identities.h"

#include "index/segment/filter.h"
#include "index/segment/sections.h"

uint8_t story_flags(const Segment *segment, uint32_t story)
{
    return (uint8_t)section_value(segment, SECTION_FLAGS, story);
}

Identity identities_at(const Segment *segment, uint32_t rank)
{
    Identity identity;
    section_copy(segment, SECTION_IDENTITIES, rank, &identity, sizeof identity);
    return identity;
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
    uint32_t story = identities_story(segment, rank);
    return (RecordVersion){
        .identity = identities_at(segment, rank),
        .content = section_value(segment, SECTION_CONTENTS, story),
        .updated = (int64_t)section_value(segment, SECTION_UPDATED, story),
        .flags = story_flags(segment, story),
    };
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
        if (identity_compare(identities_at(segment, middle), identity) < 0)
            begin = middle + 1;
        else
            end = middle;
    }
    bool found = begin < stories && identity_compare(identities_at(segment, begin), identity) == 0;
    return found ? begin : RANK_NONE;
}
