#include "consumer/poll/schedule.h"

#include "consumer/poll/limits.h"

#define NEVER INT64_MAX

enum {
    SLOW_SHARE_ONE_IN = 3
};

/* The places for requests, of one host or of all. */
typedef struct {
    unsigned limit;
    unsigned taken;
    unsigned slow; /* of those taken */
} Places;

typedef struct {
    Places places;
    int64_t fastest; /* the time of its fastest reply, or NEVER */
} Host;

typedef struct {
    Host *host;
    int64_t due; /* NEVER while it is requested or its reply is being read */
    int64_t started;
    bool is_active;
    bool is_slow;
} Entry;

struct PollSchedule {
    Entry *entries;
    size_t count;
    GHashTable *hosts;
    Places places;
};

PollSchedule *poll_schedule_new(const char *const *hosts, size_t count)
{
    PollSchedule *schedule = g_new(PollSchedule, 1);
    *schedule = (PollSchedule){g_new(Entry, count),
                               count,
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                               {.limit = LIMIT_REQUESTS}};
    for (size_t i = 0; i < count; i++) {
        Host *host = g_hash_table_lookup(schedule->hosts, hosts[i]);
        if (!host) {
            host = g_new(Host, 1);
            *host = (Host){{.limit = LIMIT_HOST_REQUESTS}, NEVER};
            g_hash_table_insert(schedule->hosts, g_strdup(hosts[i]), host);
        }
        schedule->entries[i] = (Entry){.host = host, .due = NEVER};
    }
    return schedule;
}

void poll_schedule_free(PollSchedule *schedule)
{
    g_hash_table_unref(schedule->hosts);
    g_free(schedule->entries);
    g_free(schedule);
}

void poll_schedule_set_due(PollSchedule *schedule, size_t feed, int64_t due)
{
    schedule->entries[feed].due = due;
}

static int64_t slow_after(const Host *host)
{
    if (host->fastest == NEVER)
        return POLL_SLOW_AFTER_FIRST;
    return CLAMP(POLL_SLOW_FACTOR * host->fastest, POLL_SLOW_AFTER_LEAST, POLL_SLOW_AFTER_MOST);
}

static void set_active(PollSchedule *schedule, Entry *entry, bool is_active)
{
    Places *both[] = {&schedule->places, &entry->host->places};
    int change = is_active ? 1 : -1;
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        both[i]->taken += change;
        both[i]->slow += entry->is_slow ? change : 0;
    }
    entry->is_active = is_active;
}

static unsigned slow_share(const Places *places)
{
    return places->limit / SLOW_SHARE_ONE_IN;
}

static bool has_room(const Places *places, const Entry *entry)
{
    return places->taken < places->limit && (!entry->is_slow || places->slow + 1 < places->limit);
}

static bool would_borrow(const PollSchedule *schedule, const Entry *entry)
{
    const Places *own = &entry->host->places;
    return entry->is_slow &&
           (own->slow >= slow_share(own) || schedule->places.slow >= slow_share(&schedule->places));
}

/* Feeds go in the order in which they fell due, but one that would borrow a place goes last. */
static bool goes_before(const PollSchedule *schedule, const Entry *a, const Entry *b)
{
    bool a_borrows = would_borrow(schedule, a);
    return a_borrows != would_borrow(schedule, b) ? !a_borrows : a->due < b->due;
}

/* Returns the full places that keep a feed waiting, if slow feeds have borrowed some of them. */
static const Places *borrowed_places(const PollSchedule *schedule, const Entry *entry)
{
    const Places *own = &entry->host->places;
    const Places *full = has_room(own, entry) ? &schedule->places : own;
    return !entry->is_slow && full->slow > slow_share(full) ? full : NULL;
}

/* Cancels the slow request that started last, which loses the least. */
static ScheduleStep cancel_borrower(PollSchedule *schedule, const Places *places, int64_t now)
{
    Entry *latest = NULL;
    for (Entry *entry = schedule->entries; entry < schedule->entries + schedule->count; entry++) {
        bool is_there = places == &schedule->places || places == &entry->host->places;
        if (is_there && entry->is_active && entry->is_slow &&
            (!latest || entry->started >= latest->started))
            latest = entry;
    }
    g_assert(latest);
    set_active(schedule, latest, false);
    latest->due = now;
    return (ScheduleStep){SCHEDULE_CANCEL, .feed = (size_t)(latest - schedule->entries)};
}

/* Returns when the next request will become slow. */
static int64_t mark_slow_requests(PollSchedule *schedule, int64_t now)
{
    int64_t next = NEVER;
    for (Entry *entry = schedule->entries; entry < schedule->entries + schedule->count; entry++) {
        if (!entry->is_active || entry->is_slow)
            continue;
        int64_t limit = entry->started + slow_after(entry->host);
        if (limit > now) {
            next = MIN(next, limit);
            continue;
        }
        set_active(schedule, entry, false);
        entry->is_slow = true;
        set_active(schedule, entry, true);
    }
    return next;
}

ScheduleStep poll_schedule_next(PollSchedule *schedule, int64_t now)
{
    int64_t until = mark_slow_requests(schedule, now);
    Entry *first = NULL;
    const Places *wanted = NULL;
    for (Entry *entry = schedule->entries; entry < schedule->entries + schedule->count; entry++) {
        if (entry->due > now) {
            until = MIN(until, entry->due);
        } else if (has_room(&entry->host->places, entry) && has_room(&schedule->places, entry)) {
            first = !first || goes_before(schedule, entry, first) ? entry : first;
        } else if (!wanted && borrowed_places(schedule, entry)) {
            int64_t limit = entry->due + slow_after(entry->host);
            wanted = limit <= now ? borrowed_places(schedule, entry) : NULL;
            until = MIN(until, limit);
        }
    }
    if (!first)
        return wanted ? cancel_borrower(schedule, wanted, now)
                      : (ScheduleStep){SCHEDULE_WAIT, .until = until};
    first->due = NEVER;
    first->started = now;
    set_active(schedule, first, true);
    return (ScheduleStep){SCHEDULE_START, .feed = (size_t)(first - schedule->entries)};
}

void poll_schedule_finish(PollSchedule *schedule, size_t feed, bool answered, int64_t now)
{
    Entry *entry = &schedule->entries[feed];
    set_active(schedule, entry, false);
    if (answered)
        entry->host->fastest = MIN(entry->host->fastest, now - entry->started);
    entry->is_slow = now - entry->started >= slow_after(entry->host);
}

int64_t poll_schedule_backoff(int64_t interval, unsigned failures)
{
    int64_t longest = MIN(POLL_BACKOFF_INTERVALS * interval, MAX(POLL_BACKOFF_LONGEST, interval));
    int64_t wait = interval;
    for (; failures > 1 && wait < longest; failures--)
        wait *= 2;
    return MIN(wait, longest);
}
