#include "app/demo/generator.h"

#include "app/demo/templates.h"
#include "index/time/calendar.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

/* The history is a week longer than the baseline that an alert needs. */
#define HISTORY (35 * DAY_MS)

/* Stories an hour. The live rate is much higher than the past one, so that the display moves. */
#define PAST_RATE 110.0
#define LIVE_RATE 3600.0

/* Over a day the rate varies by DAILY_SWING about its mean, and peaks at BUSIEST_HOUR, UTC. */
#define DAILY_SWING 0.6
#define BUSIEST_HOUR 14
#define WEEKEND_SHARE 0.6

/* Each subject's share and mood drift over some days. */
#define SHARE_SWING 0.25
#define MOOD_SWING 0.2
#define SHORTEST_DRIFT (3.0 * DAY_MS)
#define LONGEST_DRIFT (12.0 * DAY_MS)
#define PLAIN_SHARE 0.4

/* A past event multiplies its subject's share, and then fades. Events end early enough before the
 * live feed that their watches can raise alerts again. */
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

struct Generator {
    Templates *templates;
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

static Subject subject_new(Generator *generator, const char *name)
{
    GRand *random = generator->random;
    Subject subject = {
        .name = name,
        .weight = g_ascii_strtod(*templates_list(generator->templates, name, "weight"), NULL),
        .watched = templates_list(generator->templates, name, "query") != NULL,
    };
    subject.share_period = g_rand_double_range(random, SHORTEST_DRIFT, LONGEST_DRIFT);
    subject.mood_period = g_rand_double_range(random, SHORTEST_DRIFT, LONGEST_DRIFT);
    subject.event =
        generator->live_from - (int64_t)g_rand_double_range(random, EVENTS_UNTIL, EVENTS_FROM);
    return subject;
}

Generator *generator_new(int64_t now, uint32_t seed)
{
    Generator *generator = g_new0(Generator, 1);
    generator->templates = templates_new();
    generator->random = g_rand_new_with_seed(seed);
    generator->live_from = now;
    generator->clock = (double)calendar_floor(now - HISTORY, HOUR_MS);
    generator->next_burst = now + FIRST_BURST;
    const char *const *names = templates_list(generator->templates, NULL, "subjects");
    generator->subject_count = g_strv_length((GStrv)names);
    generator->subjects = g_new(Subject, generator->subject_count);
    for (size_t i = 0; i < generator->subject_count; i++)
        generator->subjects[i] = subject_new(generator, names[i]);
    generator->bursting = generator->subject_count - 1;
    return generator;
}

void generator_free(Generator *generator)
{
    free(generator->record);
    g_free(generator->subjects);
    g_rand_free(generator->random);
    templates_free(generator->templates);
    g_free(generator);
}

GStrv generator_watches(bool generated)
{
    g_autoptr(Templates) templates = templates_new();
    if (!generated)
        return g_strdupv((GStrv)templates_list(templates, NULL, "general-watches"));
    GPtrArray *watches = g_ptr_array_new();
    for (const char *const *name = templates_list(templates, NULL, "subjects"); *name; name++) {
        const char *const *query = templates_list(templates, *name, "query");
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

/* The rate in stories an hour, not counting bursts. */
static double routine_rate(const Generator *generator)
{
    if (generator->clock >= (double)generator->live_from)
        return LIVE_RATE;
    double daily = 1 + DAILY_SWING * wave(generator->clock - BUSIEST_HOUR * HOUR_MS, DAY_MS);
    return PAST_RATE * daily * (is_weekend(generator->clock) ? WEEKEND_SHARE : 1);
}

static void begin_burst(Generator *generator)
{
    do
        generator->bursting = (generator->bursting + 1) % generator->subject_count;
    while (!generator->subjects[generator->bursting].watched);
    generator->burst_left =
        BURST_STORIES + (int)(BURST_SHARE_OF_HOUR * (double)generator->written_this_hour);
    generator->burst_rate = generator->burst_left * HOUR_MS / BURST_SPAN;
    generator->next_burst += BURST_EVERY;
}

/* Moves the clock to the next story, and says whether that belongs to a burst. */
static bool advance_clock(Generator *generator)
{
    if (generator->clock >= (double)generator->next_burst)
        begin_burst(generator);
    double burst_rate = generator->burst_left ? generator->burst_rate : 0;
    double rate = routine_rate(generator) + burst_rate;
    double before = generator->clock;
    generator->clock -= log(1 - g_rand_double(generator->random)) * HOUR_MS / rate;
    if (before < (double)generator->live_from)
        generator->clock = MIN(generator->clock, (double)generator->live_from);
    if ((int64_t)before / HOUR_MS != (int64_t)generator->clock / HOUR_MS)
        generator->written_this_hour = 0;
    generator->written_this_hour++;
    bool in_burst = g_rand_double(generator->random) * rate < burst_rate;
    generator->burst_left -= in_burst;
    return in_burst;
}

typedef struct {
    const Subject *subject;
    bool on_event;
} StoryPlan;

/* Draws among every subject's routine news and its past event, each by its weight now. */
static StoryPlan plan_story(Generator *generator)
{
    StoryPlan chosen = {generator->subjects, false};
    double total = 0;
    for (size_t i = 0; i < generator->subject_count; i++) {
        const Subject *subject = &generator->subjects[i];
        double age = generator->clock - (double)subject->event;
        double routine = 1 + SHARE_SWING * wave(generator->clock, subject->share_period);
        double event = subject->watched && age >= 0 ? EVENT_BOOST * exp(-age / EVENT_FADE) : 0;
        total += subject->weight * (routine + event);
        double draw = g_rand_double(generator->random) * total / subject->weight;
        if (draw < routine + event)
            chosen = (StoryPlan){subject, draw < event};
    }
    return chosen;
}

/* The keys in templates.ini for one kind of story. */
typedef struct {
    const char *headline;
    const char *detail;
} TemplateKeys;

static TemplateKeys choose_keys(Generator *generator, StoryPlan plan)
{
    if (plan.on_event)
        return (TemplateKeys){"event", "event-detail"};
    double mood = MOOD_SWING * wave(generator->clock, plan.subject->mood_period);
    double draw = g_rand_double(generator->random);
    if (draw < PLAIN_SHARE)
        return (TemplateKeys){"plain", "plain-detail"};
    if (draw < (1 + PLAIN_SHARE) / 2 + mood)
        return (TemplateKeys){"good", "good-detail"};
    return (TemplateKeys){"bad", "bad-detail"};
}

static char *write_record(Generator *generator, StoryPlan plan)
{
    const Templates *templates = generator->templates;
    const char *subject = plan.subject->name;
    TemplateKeys keys = choose_keys(generator, plan);
    g_autofree char *title = templates_render(templates, subject, keys.headline, generator->random);
    g_autofree char *detail = templates_render(templates, subject, keys.detail, generator->random);
    g_autofree char *closing = templates_render(templates, subject, "closing", generator->random);
    g_autofree char *source = templates_render(templates, subject, "source", generator->random);
    g_autofree char *url =
        g_strdup_printf("https://news.example/generated/%" PRIu64, ++generator->written);
    char time[CALENDAR_TEXT_SIZE];
    calendar_format(calendar_floor((int64_t)generator->clock, SECOND_MS), NULL, time);

    json_t *record = json_pack(
        "{ss ss+ ss ss ss++ ss ss sb}", "createTime", time, "mediaSource", source, GENERATED_MARK,
        "newsUrl", url, "title", title, "contentTxt_disp", detail, " ", closing, "industryName",
        *templates_list(templates, subject, "industry"), "lang", "en", "generated", true);
    char *text = json_dumps(record, JSON_COMPACT);
    json_decref(record);
    return text;
}

Slice generator_next(Generator *generator, int64_t *time)
{
    StoryPlan plan = advance_clock(generator)
                         ? (StoryPlan){&generator->subjects[generator->bursting], true}
                         : plan_story(generator);
    free(generator->record);
    generator->record = write_record(generator, plan);
    *time = (int64_t)generator->clock;
    return slice_of(generator->record);
}
