#include "consumer/reject_streaks.h"

#include "base/threads.h"

enum {
    /* So many rejects in a row are a problem; fewer, if nothing of the topic was ever accepted. */
    PROBLEM_STREAK = 10,
    PROBLEM_FIRST_STREAK = 3,
};

#define LOG_INTERVAL (10 * G_TIME_SPAN_MINUTE)
#define HANDOVER_TIME (30 * G_TIME_SPAN_SECOND)

typedef struct {
    bool accepted;
    uint64_t length;
    char *example;
    int64_t grew_at;     /* monotonic */
    int64_t quiet_until; /* monotonic; nothing is logged before it */
} Streak;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *streaks; /* of Streak, by topic; guarded by `lock` */

static void pass_record(void *context, const Record *record)
{
    RejectRun *run = context;
    run->accepted = true;
    run->streak = 0;
    run->output->record(run->output->context, record);
}

static void pass_reject(void *context, const Reject *reject)
{
    RejectRun *run = context;
    if (run->streak++ == 0) {
        g_autofree char *text = g_strconcat(reject->origin, ": ", reject->reason, NULL);
        g_free(run->example);
        run->example = g_strdelimit(g_utf8_make_valid(text, -1), "\r\n", ' ');
    }
    run->output->reject(run->output->context, reject);
}

RecordOutput reject_run_output(RejectRun *run)
{
    return (RecordOutput){pass_record, pass_reject, run};
}

/* The caller holds the lock. */
static Streak *streak_of(const char *topic)
{
    if (!streaks)
        streaks = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(streaks, topic))
        g_hash_table_insert(streaks, (char *)topic, g_new0(Streak, 1));
    return g_hash_table_lookup(streaks, topic);
}

static char *describe(const Streak *streak, const char *topic)
{
    if (streak->length < (streak->accepted ? PROBLEM_STREAK : PROBLEM_FIRST_STREAK))
        return NULL;
    return g_strdup_printf("every message of the topic %s is rejected, and kept in rejected/; the "
                           "first was %s",
                           topic, streak->example);
}

void reject_run_finish(RejectRun *run)
{
    g_autofree char *example = g_steal_pointer(&run->example);
    LOCK_GUARD(&lock);
    Streak *streak = streak_of(run->topic);
    streak->accepted |= run->accepted;
    if (run->accepted)
        streak->length = 0;
    if (run->streak == 0)
        return;
    if (streak->length == 0) {
        g_free(streak->example);
        streak->example = g_steal_pointer(&example);
    }
    streak->length += run->streak;
    int64_t now = streak->grew_at = g_get_monotonic_time();
    g_autofree char *problem = now >= streak->quiet_until ? describe(streak, run->topic) : NULL;
    if (problem) {
        g_warning("%s", problem);
        streak->quiet_until = now + LOG_INTERVAL;
    }
}

static bool is_being_read(const KafkaStatus *kafka, const char *topic)
{
    for (size_t i = 0; i < kafka->partition_count; i++) {
        if (kafka->partitions[i].topic == topic)
            return true;
    }
    return false;
}

char *reject_streak_problems(const KafkaStatus *kafka)
{
    GString *lines = g_string_new(NULL);
    LOCK_GUARD(&lock);
    g_autoptr(GList) topics = streaks ? g_hash_table_get_keys(streaks) : NULL;
    for (const GList *at = topics; at; at = at->next) {
        const Streak *streak = streak_of(at->data);
        g_autofree char *problem = describe(streak, at->data);
        if (problem && (is_being_read(kafka, at->data) ||
                        g_get_monotonic_time() - streak->grew_at < HANDOVER_TIME))
            g_string_append_printf(lines, "%s\n", problem);
    }
    return g_string_free(lines, false);
}
