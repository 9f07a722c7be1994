/* There is no table of all identities. The identities of a round go into a hash table. Each older
 * segment that could hold one of them is then probed for them, or scanned against the table if that
 * is less work. Aliases have a second table, and are looked for among the stories of equal time. */
#include "index/store/resolve.h"

#include "base/sort.h"
#include "index/segment/builder.h"
#include "index/segment/identities.h"
#include "index/store/resolve_contest.h"

#include <limits.h>

#define NONE UINT32_MAX

enum {
    /* Finding the stories of one time costs about as much as reading this many aliases. */
    ALIASES_A_SEARCH = 16,
    SEVERAL = 2,
};

typedef struct {
    uint32_t part;
    uint32_t story;
} StoryPlace;

/* The records that share one identity, or one alias. The counts stop at SEVERAL. */
typedef struct {
    uint32_t latest_match; /* in Resolver.matches, if any version is stored */
    uint8_t newcomers;
    uint8_t stored;
    bool contested; /* one of the newcomers goes to the contest */
} KeyGroup;

typedef struct {
    Identity identity;
    uint64_t alias;
    StoryPlace place;
    uint32_t head;       /* the first newcomer with this identity, which holds the group */
    uint32_t alias_head; /* the same for the alias, or NONE */
    KeyGroup group;
    KeyGroup alias_group;
} Newcomer;

/* A stored version that shares the identity of the newcomer `head`, or its alias. */
typedef struct {
    StoryPlace place;
    uint32_t head;
    bool by_alias;
} StoredMatch;

typedef struct {
    const StoreRound *round;
    GArray *parts;
    uint32_t old_parts;  /* how many of `parts` precede the round's own */
    bool *consulted;     /* by part; damage to any other must not stop ingest */
    Newcomer *newcomers; /* by segment, then rank */
    Buffer memory;       /* the storage of `newcomers` */
    uint32_t count;
    uint32_t *starts; /* each segment's first newcomer, then `count` */
    Buffer floating;  /* of uint32_t: the heads whose versions may lie in any month */
    uint32_t *slots;  /* one more than a head's index; 0 if free */
    uint32_t *alias_slots;
    unsigned slot_bits;
    Buffer overlapping; /* of uint32_t: the round's segments that overlap an old one */
    Buffer matches;     /* of StoredMatch */
} Resolver;

static const SealedSegment *sealed_at(const Resolver *resolver, size_t index)
{
    return &g_array_index(resolver->round->segments, SealedSegment, index);
}

static const Segment *segment_at(const Resolver *resolver, uint32_t part)
{
    return parts_at(resolver->parts, part)->segment;
}

/* Identities are hashes and come sorted, so placing them by their top bits walks the table in
 * order. */
static uint32_t *slot_of(const Resolver *resolver, Identity identity)
{
    size_t mask = ((size_t)1 << resolver->slot_bits) - 1;
    size_t index = identity.high >> (sizeof identity.high * CHAR_BIT - resolver->slot_bits);
    while (resolver->slots[index] &&
           identity_compare(resolver->newcomers[resolver->slots[index] - 1].identity, identity))
        index = (index + 1) & mask;
    return &resolver->slots[index];
}

static uint32_t *alias_slot_of(const Resolver *resolver, uint64_t alias)
{
    size_t mask = ((size_t)1 << resolver->slot_bits) - 1;
    size_t index = alias & mask;
    while (resolver->alias_slots[index] &&
           resolver->newcomers[resolver->alias_slots[index] - 1].alias != alias)
        index = (index + 1) & mask;
    return &resolver->alias_slots[index];
}

static void count_up(uint8_t *count)
{
    *count += *count < SEVERAL;
}

/* Returns the newcomer that the slot holds, which is `index` if the slot was free. */
static uint32_t occupy(uint32_t *slot, uint32_t index)
{
    *slot = *slot ?: index + 1;
    return *slot - 1;
}

static void enter_segment(Resolver *resolver, Segment *segment)
{
    const SegmentInfo *info = segment_info(segment);
    bool has_aliases = segment_has_aliases(segment);
    for (uint32_t rank = 0; rank < info->stories; rank++) {
        uint32_t index = resolver->count++;
        uint32_t story = identities_story(segment, rank);
        Newcomer *newcomer = &resolver->newcomers[index];
        *newcomer = (Newcomer){.identity = identities_at(segment, rank),
                               .alias = has_aliases ? story_alias(segment, story) : 0,
                               .place = {resolver->parts->len, story},
                               .alias_head = NONE};
        newcomer->head = occupy(slot_of(resolver, newcomer->identity), index);
        count_up(&resolver->newcomers[newcomer->head].group.newcomers);
        if (newcomer->alias) {
            newcomer->alias_head = occupy(alias_slot_of(resolver, newcomer->alias), index);
            count_up(&resolver->newcomers[newcomer->alias_head].alias_group.newcomers);
        }
        if (newcomer->head == index && info->floating &&
            story_flags(segment, story) & RECORD_FLOATING)
            BUFFER_PUSH(&resolver->floating, uint32_t, index);
    }
    Part added = part_of_segment(segment);
    g_array_append_val(resolver->parts, added);
}

static void enter_round(Resolver *resolver)
{
    size_t segments = resolver->round->segments->len;
    size_t stories = 0;
    for (size_t i = 0; i < segments; i++)
        stories += segment_info(sealed_at(resolver, i)->segment)->stories;
    resolver->newcomers = buffer_reserve(&resolver->memory, stories * sizeof(Newcomer));
    resolver->starts = g_new0(uint32_t, segments + 1);
    resolver->slot_bits = g_bit_storage(stories) + 1;
    resolver->slots = g_new0(uint32_t, (size_t)1 << resolver->slot_bits);
    resolver->alias_slots = g_new0(uint32_t, (size_t)1 << resolver->slot_bits);
    for (size_t i = 0; i < segments; i++) {
        enter_segment(resolver, sealed_at(resolver, i)->segment);
        resolver->starts[i + 1] = resolver->count;
    }
}

static bool is_same_place(StoryPlace a, StoryPlace b)
{
    return a.part == b.part && a.story == b.story;
}

static StoryPlace latest_stored(const Resolver *resolver, const KeyGroup *group)
{
    return BUFFER_ITEMS(&resolver->matches, StoredMatch)[group->latest_match].place;
}

static KeyGroup *group_of(const Resolver *resolver, StoredMatch match)
{
    Newcomer *head = &resolver->newcomers[match.head];
    return match.by_alias ? &head->alias_group : &head->group;
}

/* A version may be noted twice. That only sends its newcomer to the contest, which takes it once.
 */
static void note_match(Resolver *resolver, StoredMatch match)
{
    KeyGroup *group = group_of(resolver, match);
    if (deletions_dropped(parts_at(resolver->parts, match.place.part)->deletions,
                          match.place.story) ||
        (group->stored && is_same_place(latest_stored(resolver, group), match.place)))
        return;
    count_up(&group->stored);
    group->latest_match = (uint32_t)BUFFER_COUNT(&resolver->matches, StoredMatch);
    BUFFER_PUSH(&resolver->matches, StoredMatch, match);
}

static void probe_part(Resolver *resolver, uint32_t part, uint32_t index)
{
    const Newcomer *newcomer = &resolver->newcomers[index];
    if (newcomer->head != index)
        return;
    const Segment *segment = segment_at(resolver, part);
    for (uint32_t rank = identities_find(segment, newcomer->identity);
         rank < segment_info(segment)->stories &&
         !identity_compare(identities_at(segment, rank), newcomer->identity);
         rank++)
        note_match(resolver, (StoredMatch){{part, identities_story(segment, rank)}, index, false});
}

static void scan_part(Resolver *resolver, uint32_t part)
{
    const Segment *segment = segment_at(resolver, part);
    uint32_t stories = segment_info(segment)->stories;
    for (uint32_t rank = 0; rank < stories; rank++) {
        uint32_t slot = *slot_of(resolver, identities_at(segment, rank));
        if (slot)
            note_match(resolver,
                       (StoredMatch){{part, identities_story(segment, rank)}, slot - 1, false});
    }
}

/* Lists the round's segments whose times overlap `old`, and returns how many stories they have. An
 * identity that includes the time can recur nowhere else. */
static size_t find_overlapping(Resolver *resolver, const SegmentInfo *old)
{
    size_t stories = 0;
    resolver->overlapping.length = 0;
    for (uint32_t i = 0; i < resolver->round->segments->len; i++) {
        const Part *part = parts_at(resolver->parts, resolver->old_parts + i);
        if (part->file.month != old->month_start)
            continue;
        const SegmentInfo *info = segment_info(part->segment);
        if (info->first_time <= old->last_time && old->first_time <= info->last_time &&
            (info->floating < info->stories || segment_has_aliases(part->segment))) {
            BUFFER_PUSH(&resolver->overlapping, uint32_t, i);
            stories += info->stories;
        }
    }
    return stories;
}

/* Looks up the aliases of a part's stories whose times lie in [from, to]. */
static void scan_aliases(Resolver *resolver, uint32_t part, int64_t from, int64_t to)
{
    const Segment *segment = segment_at(resolver, part);
    uint32_t end = segment_first_at(segment, to + 1);
    for (uint32_t story = segment_first_at(segment, from); story < end; story++) {
        uint64_t alias = story_alias(segment, story);
        uint32_t slot = alias ? *alias_slot_of(resolver, alias) : 0;
        if (slot)
            note_match(resolver, (StoredMatch){{part, story}, slot - 1, true});
    }
}

/* `probes` is the number of newcomers in the overlapping segments. */
static void look_for_aliases(Resolver *resolver, uint32_t part, size_t probes)
{
    const SegmentInfo *old = segment_info(segment_at(resolver, part));
    if (probes * ALIASES_A_SEARCH > old->stories) {
        scan_aliases(resolver, part, old->first_time, old->last_time);
        return;
    }
    for (size_t i = 0; i < BUFFER_COUNT(&resolver->overlapping, uint32_t); i++) {
        const Segment *own =
            sealed_at(resolver, BUFFER_ITEMS(&resolver->overlapping, uint32_t)[i])->segment;
        int64_t scanned = INT64_MIN;
        for (uint32_t story = 0; story < segment_info(own)->stories; story++) {
            int64_t time = story_alias(own, story) ? segment_time(own, story) : scanned;
            if (time != scanned)
                scan_aliases(resolver, part, time, time);
            scanned = time;
        }
    }
}

static void look_in_part(Resolver *resolver, uint32_t part)
{
    const Segment *segment = segment_at(resolver, part);
    const SegmentInfo *info = segment_info(segment);
    /* A record floats towards a story from format 1 if its time is now read differently. */
    bool may_float = info->floating || segment_has_format1_keys(segment);
    size_t floating = may_float ? BUFFER_COUNT(&resolver->floating, uint32_t) : 0;
    size_t overlapping = find_overlapping(resolver, info);
    resolver->consulted[part] = overlapping + floating > 0;
    if (overlapping && segment_has_aliases(segment))
        look_for_aliases(resolver, part, overlapping);
    if (overlapping + floating > info->stories) {
        scan_part(resolver, part);
        return;
    }
    for (size_t i = 0; i < floating; i++)
        probe_part(resolver, part, BUFFER_ITEMS(&resolver->floating, uint32_t)[i]);
    for (size_t i = 0; i < BUFFER_COUNT(&resolver->overlapping, uint32_t); i++) {
        uint32_t own = BUFFER_ITEMS(&resolver->overlapping, uint32_t)[i];
        for (uint32_t index = resolver->starts[own]; index < resolver->starts[own + 1]; index++)
            probe_part(resolver, part, index);
    }
}

static uint64_t arrival_of(const Resolver *resolver, const Newcomer *newcomer)
{
    StoryPlace place = newcomer->place;
    return sealed_at(resolver, place.part - resolver->old_parts)->arrivals[place.story];
}

static void count_outcome(const Resolver *resolver, const Newcomer *newcomer, Outcome outcome)
{
    if (resolver->round->count)
        resolver->round->count(resolver->round->context, arrival_of(resolver, newcomer), outcome);
}

/* Whether no other record shares a key with the newcomer, except perhaps one stored version. */
static bool is_alone(const Resolver *resolver, const Newcomer *newcomer)
{
    const KeyGroup *group = &resolver->newcomers[newcomer->head].group;
    if (group->newcomers > 1 || group->stored > 1)
        return false;
    if (newcomer->alias_head == NONE)
        return true;
    const KeyGroup *by_alias = &resolver->newcomers[newcomer->alias_head].alias_group;
    return by_alias->newcomers == 1 && by_alias->stored <= group->stored &&
           (!by_alias->stored ||
            is_same_place(latest_stored(resolver, by_alias), latest_stored(resolver, group)));
}

/* Nearly every record is a new story or a plain repeat, and needs no contest. Returns false for any
 * other. */
static bool settle_at_once(const Resolver *resolver, const Newcomer *newcomer)
{
    Part *part = parts_at(resolver->parts, newcomer->place.part);
    unsigned flags = story_flags(part->segment, newcomer->place.story);
    if (!is_alone(resolver, newcomer) || flags & (RECORD_WITHDRAWN | RECORD_KEEPS_TEXT))
        return false;
    if (!newcomer->group.stored) {
        count_outcome(resolver, newcomer, OUTCOME_ADDED);
        return true;
    }
    StoryPlace place = latest_stored(resolver, &newcomer->group);
    RecordVersion stored = story_version(segment_at(resolver, place.part), place.story);
    RecordVersion own = story_version(part->segment, newcomer->place.story);
    if (stored.content != own.content || stored.updated != own.updated ||
        stored.flags & RECORD_WITHDRAWN || own.flags & ~stored.flags & RECORD_STREAMED)
        return false;
    deletions_drop(&part->deletions, part_stories(part), newcomer->place.story);
    count_outcome(resolver, newcomer, OUTCOME_UNCHANGED);
    return true;
}

/* Orders by place, and puts a match by identity before one by alias. */
static int compare_matches(const void *a, const void *b)
{
    const StoredMatch *first = a;
    const StoredMatch *second = b;
    if (first->place.part != second->place.part)
        return first->place.part < second->place.part ? -1 : 1;
    if (first->place.story != second->place.story)
        return first->place.story < second->place.story ? -1 : 1;
    return first->by_alias - second->by_alias;
}

static void add_stored_matches(Resolver *resolver, Contest *contest)
{
    StoredMatch *matches = BUFFER_ITEMS(&resolver->matches, StoredMatch);
    size_t count = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&resolver->matches, StoredMatch); i++) {
        if (group_of(resolver, matches[i])->contested)
            matches[count++] = matches[i];
    }
    if (count)
        qsort(matches, count, sizeof *matches, compare_matches);
    for (size_t i = 0; i < count; i++) {
        StoredMatch match = matches[i];
        Identity identity =
            match.by_alias ? (Identity){0} : resolver->newcomers[match.head].identity;
        if (i == 0 || !is_same_place(match.place, matches[i - 1].place))
            contest_add_stored(contest, match.place.part, match.place.story, identity);
    }
}

static void settle_newcomers(Resolver *resolver)
{
    g_auto(Buffer) contested = {0}; /* of SortEntry: a newcomer's arrival and index */
    for (uint32_t i = 0; i < resolver->count; i++) {
        const Newcomer *newcomer = &resolver->newcomers[i];
        if (settle_at_once(resolver, newcomer))
            continue;
        resolver->newcomers[newcomer->head].group.contested = true;
        if (newcomer->alias_head != NONE)
            resolver->newcomers[newcomer->alias_head].alias_group.contested = true;
        BUFFER_PUSH(&contested, SortEntry, (SortEntry){arrival_of(resolver, newcomer), i});
    }
    if (!contested.length)
        return;
    g_auto(Buffer) spare = {0};
    sort_entries(&contested, &spare);
    Contest *contest = contest_new(resolver->parts, resolver->round);
    add_stored_matches(resolver, contest);
    for (size_t i = 0; i < BUFFER_COUNT(&contested, SortEntry); i++) {
        const Newcomer *newcomer =
            &resolver->newcomers[BUFFER_ITEMS(&contested, SortEntry)[i].item];
        count_outcome(resolver, newcomer,
                      contest_decide(contest, newcomer->place.part, newcomer->place.story,
                                     newcomer->identity));
    }
    contest_finish(contest);
}

bool resolve_round(GArray *parts, const StoreRound *round, GError **error)
{
    if (!round->segments || round->segments->len == 0)
        return true;
    Resolver resolver = {.round = round, .parts = parts, .old_parts = parts->len};
    enter_round(&resolver);
    resolver.consulted = g_new0(bool, parts->len);
    for (uint32_t part = 0; part < resolver.old_parts; part++)
        look_in_part(&resolver, part);
    settle_newcomers(&resolver);
    buffer_clear(&resolver.floating);
    buffer_clear(&resolver.overlapping);
    buffer_clear(&resolver.matches);
    buffer_clear(&resolver.memory);
    g_free(resolver.slots);
    g_free(resolver.alias_slots);
    g_free(resolver.starts);
    bool intact = true;
    for (uint32_t i = 0; intact && i < resolver.old_parts; i++)
        intact = !resolver.consulted[i] || segment_is_intact(segment_at(&resolver, i), error);
    g_free(resolver.consulted);
    return intact;
}
