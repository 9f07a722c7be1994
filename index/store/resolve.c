/* There is no table of all identities. The identities of a round go into a hash table. Each older
 * segment that could hold one of them is then probed for them, or scanned against the table if that
 * is less work. */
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
    /* A streamed copy replaces even an equal one from an archive, so that no later backfill can
     * overwrite it. */
    if (streamed != was_streamed)
        return streamed;
    return newcomer->content != holder->content;
}

typedef struct {
    bool wins; /* the newcomer becomes the holder */
    Outcome outcome;
} Verdict;

/* `holder` is NULL for an identity that has not been seen. */
static Verdict resolve_versions(const RecordVersion *holder, const RecordVersion *newcomer)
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

/* Where one version of an identity is stored. */
typedef struct {
    uint32_t part; /* NONE for no version */
    uint32_t rank;
} VersionPlace;

/* A story of the round. Those with the same identity form a linked list, whose head is in the hash
 * table. */
typedef struct {
    Identity identity;
    VersionPlace place;
    VersionPlace holder; /* in a head, the holder from before the round */
    uint32_t next;       /* another newcomer with this identity, or NONE */
    bool is_head;
} Newcomer;

typedef struct {
    uint64_t arrival;
    VersionPlace place;
} Contender;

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
    unsigned slot_bits;
    Buffer overlapping; /* of uint32_t: scratch for look_in_part */
    Buffer contenders;  /* of Contender: scratch for resolve_identity */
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
            Newcomer *head = &resolver->newcomers[*slot - 1];
            newcomer->next = head->next;
            head->next = index;
            continue;
        }
        *slot = index + 1;
        newcomer->is_head = true;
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

static void note_if_holder(const Resolver *resolver, Newcomer *head, VersionPlace place)
{
    const Part *part = parts_at(resolver->parts, place.part);
    if (!deletions_dropped(part->deletions, identities_story(part->segment, place.rank)))
        head->holder = place;
}

static void probe_part(const Resolver *resolver, uint32_t part, Newcomer *newcomer)
{
    if (!newcomer->is_head || newcomer->holder.part != NONE)
        return;
    const Segment *segment = parts_at(resolver->parts, part)->segment;
    uint32_t rank = identities_find(segment, newcomer->identity);
    if (rank == RANK_NONE)
        return;
    uint32_t stories = segment_info(segment)->stories;
    for (; rank < stories && !identity_compare(identities_at(segment, rank), newcomer->identity);
         rank++)
        note_if_holder(resolver, newcomer, (VersionPlace){part, rank});
}

static void scan_part(const Resolver *resolver, uint32_t part)
{
    const Segment *segment = parts_at(resolver->parts, part)->segment;
    uint32_t stories = segment_info(segment)->stories;
    for (uint32_t rank = 0; rank < stories; rank++) {
        uint32_t slot = *slot_of(resolver, identities_at(segment, rank));
        if (slot)
            note_if_holder(resolver, &resolver->newcomers[slot - 1], (VersionPlace){part, rank});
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
static size_t list_contenders(Resolver *resolver, uint32_t head)
{
    resolver->contenders.length = 0;
    for (uint32_t i = head; i != NONE; i = resolver->newcomers[i].next) {
        VersionPlace place = resolver->newcomers[i].place;
        const SealedSegment *sealed = sealed_at(resolver, place.part - resolver->old_parts);
        uint64_t arrival = sealed->arrivals[identities_story(sealed->segment, place.rank)];
        BUFFER_PUSH(&resolver->contenders, Contender, (Contender){arrival, place});
    }
    size_t count = BUFFER_COUNT(&resolver->contenders, Contender);
    if (count > 1)
        qsort(resolver->contenders.data, count, sizeof(Contender), compare_contenders);
    return count;
}

static RecordVersion version_at(const Resolver *resolver, VersionPlace place)
{
    return identities_version(parts_at(resolver->parts, place.part)->segment, place.rank);
}

static void mark(const Resolver *resolver, VersionPlace place,
                 void (*how)(Deletions **deletions, uint32_t stories, uint32_t story))
{
    Part *part = parts_at(resolver->parts, place.part);
    how(&part->deletions, part_stories(part), identities_story(part->segment, place.rank));
}

static void resolve_identity(Resolver *resolver, uint32_t head)
{
    VersionPlace holder = resolver->newcomers[head].holder;
    RecordVersion standing =
        holder.part == NONE ? (RecordVersion){0} : version_at(resolver, holder);
    size_t count = list_contenders(resolver, head);
    for (size_t i = 0; i < count; i++) {
        Contender contender = BUFFER_ITEMS(&resolver->contenders, Contender)[i];
        /* The only version of a new identity is always added, so its details need not be read. */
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
        if (resolver.newcomers[i].is_head)
            resolve_identity(&resolver, i);
    }
    buffer_clear(&resolver.floating);
    buffer_clear(&resolver.overlapping);
    buffer_clear(&resolver.contenders);
    g_free(resolver.slots);
    g_free(resolver.starts);
    buffer_clear(&resolver.memory);
    bool intact = true;
    for (size_t i = 0; intact && i < parts->len; i++)
        intact = !resolver.consulted[i] || segment_sound(parts_at(parts, i)->segment, error);
    g_free(resolver.consulted);
    return intact;
}
