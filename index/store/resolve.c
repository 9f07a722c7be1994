/* There is no table of all identities. A round's own go into a hash table; each older segment that
 * could hold one is then probed for them, or scanned against the table if that is less work. */
#include "index/store/resolve.h"

#include "index/segment/builder.h"
#include "index/segment/identities.h"

#include <limits.h>

#define NONE UINT32_MAX

static bool newcomer_wins(const RecordVersion *holder, const RecordVersion *newcomer)
{
    bool was_withdrawn = holder->flags & RECORD_WITHDRAWN;
    bool withdraws = newcomer->flags & RECORD_WITHDRAWN;
    bool was_streamed = holder->flags & RECORD_STREAMED;
    bool streamed = newcomer->flags & RECORD_STREAMED;
    if ((newcomer->flags & RECORD_KEEP_FIRST) && !was_withdrawn && !withdraws)
        return false;
    if (newcomer->updated != holder->updated)
        return newcomer->updated > holder->updated;
    if (was_withdrawn || withdraws)
        return !was_withdrawn;
    /* A streamed copy takes over even from its equal, so that no later backfill can undo it. */
    if (streamed != was_streamed)
        return streamed;
    return newcomer->content != holder->content;
}

Verdict resolve_versions(const RecordVersion *holder, const RecordVersion *newcomer)
{
    bool withdraws = newcomer->flags & RECORD_WITHDRAWN;
    if (!holder)
        return (Verdict){true, withdraws ? OUTCOME_DELETED : OUTCOME_ADDED};
    if (!newcomer_wins(holder, newcomer))
        return (Verdict){false, OUTCOME_UNCHANGED};
    if (holder->flags & RECORD_WITHDRAWN)
        return (Verdict){true, withdraws ? OUTCOME_UNCHANGED : OUTCOME_ADDED};
    if (withdraws)
        return (Verdict){true, OUTCOME_DELETED};
    bool same = newcomer->content == holder->content;
    return (Verdict){true, same ? OUTCOME_UNCHANGED : OUTCOME_REPLACED};
}

/* One version of an identity. */
typedef struct {
    uint32_t part; /* NONE for no version */
    uint32_t rank;
} Place;

/* A story of the round. The first of each identity leads the others. */
typedef struct {
    Identity identity;
    Place place;
    Place holder;  /* for a leader: the version from before the round */
    uint32_t next; /* another newcomer with this identity, or NONE */
    bool leads;
} Newcomer;

typedef struct {
    uint64_t arrival;
    Place place;
} Contender;

typedef struct {
    const StoreRound *round;
    GArray *parts;
    uint32_t old_parts;  /* the round's own follow them */
    bool *consulted;     /* by part; damage to any other must not stop ingest */
    Newcomer *newcomers; /* by segment, then rank */
    Buffer memory;       /* that they lie in */
    uint32_t count;
    uint32_t *starts; /* each segment's first newcomer, then `count` */
    Buffer floating;  /* of uint32_t: the leaders whose versions may lie in any month */
    uint32_t *slots;  /* one more than a leader's index; 0 if free */
    unsigned slot_bits;
    Buffer overlapping; /* of uint32_t: scratch for look_in_part */
    Buffer contenders;  /* of Contender: scratch for settle */
} Resolver;

static const SealedSegment *sealed_at(const Resolver *resolver, size_t index)
{
    return &g_array_index(resolver->round->segments, SealedSegment, index);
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

static void enter_segment(Resolver *resolver, Segment *segment)
{
    const SegmentInfo *info = segment_info(segment);
    uint32_t part = resolver->parts->len;
    for (uint32_t rank = 0; rank < info->stories; rank++) {
        uint32_t index = resolver->count++;
        Newcomer *newcomer = &resolver->newcomers[index];
        *newcomer = (Newcomer){identities_at(segment, rank), {part, rank}, {NONE, 0}, NONE, false};
        uint32_t *slot = slot_of(resolver, newcomer->identity);
        if (*slot) {
            Newcomer *leader = &resolver->newcomers[*slot - 1];
            newcomer->next = leader->next;
            leader->next = index;
            continue;
        }
        *slot = index + 1;
        newcomer->leads = true;
        if (info->floating &&
            story_flags(segment, identities_story(segment, rank)) & RECORD_FLOATING)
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
    for (size_t i = 0; i < segments; i++) {
        enter_segment(resolver, sealed_at(resolver, i)->segment);
        resolver->starts[i + 1] = resolver->count;
    }
}

static void note_if_holder(const Resolver *resolver, Newcomer *leader, Place place)
{
    const Part *part = parts_at(resolver->parts, place.part);
    if (!deletions_dropped(part->deletions, identities_story(part->segment, place.rank)))
        leader->holder = place;
}

static void probe_part(const Resolver *resolver, uint32_t part, Newcomer *newcomer)
{
    if (!newcomer->leads || newcomer->holder.part != NONE)
        return;
    const Segment *segment = parts_at(resolver->parts, part)->segment;
    uint32_t rank = identities_find(segment, newcomer->identity);
    if (rank == RANK_NONE)
        return;
    uint32_t stories = segment_info(segment)->stories;
    for (; rank < stories && !identity_compare(identities_at(segment, rank), newcomer->identity);
         rank++)
        note_if_holder(resolver, newcomer, (Place){part, rank});
}

static void scan_part(const Resolver *resolver, uint32_t part)
{
    const Segment *segment = parts_at(resolver->parts, part)->segment;
    uint32_t stories = segment_info(segment)->stories;
    for (uint32_t rank = 0; rank < stories; rank++) {
        uint32_t slot = *slot_of(resolver, identities_at(segment, rank));
        if (slot)
            note_if_holder(resolver, &resolver->newcomers[slot - 1], (Place){part, rank});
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
            info->floating < info->stories) {
            BUFFER_PUSH(&resolver->overlapping, uint32_t, i);
            stories += info->stories;
        }
    }
    return stories;
}

static void look_in_part(Resolver *resolver, uint32_t part)
{
    const SegmentInfo *info = segment_info(parts_at(resolver->parts, part)->segment);
    size_t floating = info->floating ? BUFFER_COUNT(&resolver->floating, uint32_t) : 0;
    size_t probes = find_overlapping(resolver, info) + floating;
    resolver->consulted[part] = probes > 0;
    if (probes > info->stories) {
        scan_part(resolver, part);
        return;
    }
    for (size_t i = 0; i < floating; i++)
        probe_part(resolver, part,
                   &resolver->newcomers[BUFFER_ITEMS(&resolver->floating, uint32_t)[i]]);
    for (size_t i = 0; i < BUFFER_COUNT(&resolver->overlapping, uint32_t); i++) {
        uint32_t segment = BUFFER_ITEMS(&resolver->overlapping, uint32_t)[i];
        for (uint32_t j = resolver->starts[segment]; j < resolver->starts[segment + 1]; j++)
            probe_part(resolver, part, &resolver->newcomers[j]);
    }
}

static int compare_contenders(const void *a, const void *b)
{
    uint64_t first = ((const Contender *)a)->arrival;
    uint64_t second = ((const Contender *)b)->arrival;
    return (first > second) - (first < second);
}

/* Fills `contenders` with the round's versions of one identity, in order of arrival. */
static size_t line_up(Resolver *resolver, uint32_t leader)
{
    resolver->contenders.length = 0;
    for (uint32_t i = leader; i != NONE; i = resolver->newcomers[i].next) {
        Place place = resolver->newcomers[i].place;
        const SealedSegment *sealed = sealed_at(resolver, place.part - resolver->old_parts);
        uint64_t arrival = sealed->arrivals[identities_story(sealed->segment, place.rank)];
        BUFFER_PUSH(&resolver->contenders, Contender, (Contender){arrival, place});
    }
    size_t count = BUFFER_COUNT(&resolver->contenders, Contender);
    if (count > 1)
        qsort(resolver->contenders.data, count, sizeof(Contender), compare_contenders);
    return count;
}

static RecordVersion version_at(const Resolver *resolver, Place place)
{
    return identities_version(parts_at(resolver->parts, place.part)->segment, place.rank);
}

static void mark(const Resolver *resolver, Place place,
                 void (*how)(Deletions **deletions, uint32_t stories, uint32_t story))
{
    Part *part = parts_at(resolver->parts, place.part);
    how(&part->deletions, part_stories(part), identities_story(part->segment, place.rank));
}

static void settle(Resolver *resolver, uint32_t leader)
{
    Place holder = resolver->newcomers[leader].holder;
    RecordVersion standing =
        holder.part == NONE ? (RecordVersion){0} : version_at(resolver, holder);
    size_t count = line_up(resolver, leader);
    for (size_t i = 0; i < count; i++) {
        Contender contender = BUFFER_ITEMS(&resolver->contenders, Contender)[i];
        /* One that meets no rival and withdraws nothing wins, whatever else it holds. */
        const Segment *own = parts_at(resolver->parts, contender.place.part)->segment;
        bool is_plain = count == 1 && holder.part == NONE && !segment_info(own)->withdrawn;
        RecordVersion version =
            is_plain ? (RecordVersion){0} : version_at(resolver, contender.place);
        Verdict verdict = resolve_versions(holder.part == NONE ? NULL : &standing, &version);
        if (resolver->round->count)
            resolver->round->count(resolver->round->context, contender.arrival, verdict.outcome);
        if (!verdict.wins) {
            mark(resolver, contender.place, deletions_drop);
            continue;
        }
        if (holder.part != NONE)
            mark(resolver, holder, deletions_drop);
        if (version.flags & RECORD_WITHDRAWN)
            mark(resolver, contender.place, deletions_hide);
        holder = contender.place;
        standing = version;
    }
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
    for (uint32_t i = 0; i < resolver.count; i++) {
        if (resolver.newcomers[i].leads)
            settle(&resolver, i);
    }
    buffer_clear(&resolver.floating);
    buffer_clear(&resolver.overlapping);
    buffer_clear(&resolver.contenders);
    g_free(resolver.slots);
    g_free(resolver.starts);
    buffer_clear(&resolver.memory);
    bool sound = true;
    for (size_t i = 0; sound && i < parts->len; i++)
        sound = !resolver.consulted[i] || segment_sound(parts_at(parts, i)->segment, error);
    g_free(resolver.consulted);
    return sound;
}
