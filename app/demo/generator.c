#include "app/demo/generator.h"

#include "app/demo/templates.h"
#include "index/time/calendar.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

/* A week more than the baseline of an alert. */
#define HISTORY (35 * DAY_MS)

/* Stories an hour. The live feed is much brisker than the past, to give something to watch. */
#define PAST_RATE 110.0
#define LIVE_RATE 3600.0

/* The day swings by this much about its mean, and peaks at this hour, UTC. */
#define DAILY_SWING 0.6
#define BUSIEST_HOUR 14
#define WEEKEND_SHARE 0.6

/* Each subject's share and mood drift over some days. */
#define SHARE_SWING 0.25
#define MOOD_SWING 0.2
#define SHORTEST_DRIFT (3.0 * DAY_MS)
#define LONGEST_DRIFT (12.0 * DAY_MS)
#define PLAIN_SHARE 0.4

/* A past event multiplies its subject's share, and fades. The last is long enough ago that its
 * watch can raise an alert again. */
#define EVENT_BOOST 9.0
#define EVENT_FADE (4.0 * HOUR_MS)
#define EVENTS_FROM (24 * DAY_MS)
#define EVENTS_UNTIL (3 * DAY_MS)

/* A live burst is big enough to stand out from what its hour holds already. */
#define FIRST_BURST (6 * SECOND_MS)
#define BURST_EVERY (75 * SECOND_MS)
#define BURST_SPAN (12.0 * SECOND_MS)
#define BURST_STORIES 30
#define BURST_SHARE_OF_HOUR 0.12

#define GENERATED_MARK " (generated)"

typedef struct {
    const char *name;
    double weight;
    double share_period;
    double mood_period;
    bool watched;
    int64_t event; /* when its past event broke */
} Subject;

struct Newsroom {
    Phrasebook *book;
    GRand *random;
    Subject *subjects;
    size_t subject_count;
    int64_t live_from;
    double clock;
    uint64_t written;
    uint64_t written_this_hour;
    int64_t next_burst;
    size_t bursting; /* the subject of the latest burst */
    int burst_left;
    double burst_rate;
    char *record;
};

static Subject subject_new(Newsroom *newsroom, const char *name)
{
    GRand *random = newsroom->random;
    Subject subject = {
        .name = name,
        .weight = g_ascii_strtod(*phrasebook_list(newsroom->book, name, "weight"), NULL),
        .watched = phrasebook_list(newsroom->book, name, "query") != NULL,
    };
    subject.share_period = g_rand_double_range(random, SHORTEST_DRIFT, LONGEST_DRIFT);
    subject.mood_period = g_rand_double_range(random, SHORTEST_DRIFT, LONGEST_DRIFT);
    subject.event =
        newsroom->live_from - (int64_t)g_rand_double_range(random, EVENTS_UNTIL, EVENTS_FROM);
    return subject;
}

Newsroom *newsroom_new(int64_t now, uint32_t seed)
{
    Newsroom *newsroom = g_new0(Newsroom, 1);
    newsroom->book = phrasebook_new();
    newsroom->random = g_rand_new_with_seed(seed);
    newsroom->live_from = now;
    newsroom->clock = (double)calendar_floor(now - HISTORY, HOUR_MS);
    newsroom->next_burst = now + FIRST_BURST;
    const char *const *names = phrasebook_list(newsroom->book, NULL, "subjects");
    newsroom->subject_count = g_strv_length((GStrv)names);
    newsroom->subjects = g_new(Subject, newsroom->subject_count);
    for (size_t i = 0; i < newsroom->subject_count; i++)
        newsroom->subjects[i] = subject_new(newsroom, names[i]);
    newsroom->bursting = newsroom->subject_count - 1;
    return newsroom;
}

void newsroom_free(Newsroom *newsroom)
{
    free(newsroom->record);
    g_free(newsroom->subjects);
    g_rand_free(newsroom->random);
    phrasebook_free(newsroom->book);
    g_free(newsroom);
}

GStrv newsroom_watches(bool generated)
{
    g_autoptr(Phrasebook) book = phrasebook_new();
    if (!generated)
        return g_strdupv((GStrv)phrasebook_list(book, NULL, "general-watches"));
    GPtrArray *watches = g_ptr_array_new();
    for (const char *const *name = phrasebook_list(book, NULL, "subjects"); *name; name++) {
        const char *const *query = phrasebook_list(book, *name, "query");
        if (query)
            g_ptr_array_add(watches, g_strconcat(*name, "=", *query, NULL));
    }
    g_ptr_array_add(watches, NULL);
    return (GStrv)g_ptr_array_free(watches, false);
}

static double wave(double time, double period)
{
    return cos(2 * G_PI * time / period);
}

static bool is_weekend(double time)
{
    int64_t first_saturday = 2 * DAY_MS;
    return ((int64_t)time - first_saturday) % WEEK_MS < 2 * DAY_MS;
}

/* Stories an hour, bursts aside. */
static double routine_rate(const Newsroom *newsroom)
{
    if (newsroom->clock >= (double)newsroom->live_from)
        return LIVE_RATE;
    double daily = 1 + DAILY_SWING * wave(newsroom->clock - BUSIEST_HOUR * HOUR_MS, DAY_MS);
    return PAST_RATE * daily * (is_weekend(newsroom->clock) ? WEEKEND_SHARE : 1);
}

static void begin_burst(Newsroom *newsroom)
{
    do
        newsroom->bursting = (newsroom->bursting + 1) % newsroom->subject_count;
    while (!newsroom->subjects[newsroom->bursting].watched);
    newsroom->burst_left =
        BURST_STORIES + (int)(BURST_SHARE_OF_HOUR * (double)newsroom->written_this_hour);
    newsroom->burst_rate = newsroom->burst_left * HOUR_MS / BURST_SPAN;
    newsroom->next_burst += BURST_EVERY;
}

/* Moves the clock to the next story, and says whether that belongs to a burst. */
static bool await_story(Newsroom *newsroom)
{
    if (newsroom->clock >= (double)newsroom->next_burst)
        begin_burst(newsroom);
    double burst_rate = newsroom->burst_left ? newsroom->burst_rate : 0;
    double rate = routine_rate(newsroom) + burst_rate;
    double before = newsroom->clock;
    newsroom->clock -= log(1 - g_rand_double(newsroom->random)) * HOUR_MS / rate;
    if (before < (double)newsroom->live_from)
        newsroom->clock = MIN(newsroom->clock, (double)newsroom->live_from);
    if ((int64_t)before / HOUR_MS != (int64_t)newsroom->clock / HOUR_MS)
        newsroom->written_this_hour = 0;
    newsroom->written_this_hour++;
    bool in_burst = g_rand_double(newsroom->random) * rate < burst_rate;
    newsroom->burst_left -= in_burst;
    return in_burst;
}

typedef struct {
    const Subject *subject;
    bool on_event;
} Assignment;

/* Draws among every subject's routine news and its past event, each by its weight now. */
static Assignment assign_story(Newsroom *newsroom)
{
    Assignment chosen = {newsroom->subjects, false};
    double total = 0;
    for (size_t i = 0; i < newsroom->subject_count; i++) {
        const Subject *subject = &newsroom->subjects[i];
        double age = newsroom->clock - (double)subject->event;
        double routine = 1 + SHARE_SWING * wave(newsroom->clock, subject->share_period);
        double event = subject->watched && age >= 0 ? EVENT_BOOST * exp(-age / EVENT_FADE) : 0;
        total += subject->weight * (routine + event);
        double draw = g_rand_double(newsroom->random) * total / subject->weight;
        if (draw < routine + event)
            chosen = (Assignment){subject, draw < event};
    }
    return chosen;
}

/* The phrasebook's keys for a kind of story. */
typedef struct {
    const char *headline;
    const char *detail;
} Angle;

static Angle choose_angle(Newsroom *newsroom, Assignment assignment)
{
    if (assignment.on_event)
        return (Angle){"event", "event-detail"};
    double mood = MOOD_SWING * wave(newsroom->clock, assignment.subject->mood_period);
    double draw = g_rand_double(newsroom->random);
    if (draw < PLAIN_SHARE)
        return (Angle){"plain", "plain-detail"};
    if (draw < (1 + PLAIN_SHARE) / 2 + mood)
        return (Angle){"good", "good-detail"};
    return (Angle){"bad", "bad-detail"};
}

static char *write_record(Newsroom *newsroom, Assignment assignment)
{
    const Phrasebook *book = newsroom->book;
    const char *subject = assignment.subject->name;
    Angle angle = choose_angle(newsroom, assignment);
    g_autofree char *title = phrasebook_say(book, subject, angle.headline, newsroom->random);
    g_autofree char *detail = phrasebook_say(book, subject, angle.detail, newsroom->random);
    g_autofree char *closing = phrasebook_say(book, subject, "closing", newsroom->random);
    g_autofree char *source = phrasebook_say(book, subject, "source", newsroom->random);
    g_autofree char *url =
        g_strdup_printf("https://news.example/generated/%" PRIu64, ++newsroom->written);
    char time[CALENDAR_TEXT_SIZE];
    calendar_format(calendar_floor((int64_t)newsroom->clock, SECOND_MS), NULL, time);

    json_t *record = json_pack(
        "{ss ss+ ss ss ss++ ss ss sb}", "createTime", time, "mediaSource", source, GENERATED_MARK,
        "newsUrl", url, "title", title, "contentTxt_disp", detail, " ", closing, "industryName",
        *phrasebook_list(book, subject, "industry"), "lang", "en", "generated", true);
    char *text = json_dumps(record, JSON_COMPACT);
    json_decref(record);
    return text;
}

Slice newsroom_next(Newsroom *newsroom, int64_t *time)
{
    Assignment assignment = await_story(newsroom)
                                ? (Assignment){&newsroom->subjects[newsroom->bursting], true}
                                : assign_story(newsroom);
    free(newsroom->record);
    newsroom->record = write_record(newsroom, assignment);
    *time = (int64_t)newsroom->clock;
    return slice_of(newsroom->record);
}
