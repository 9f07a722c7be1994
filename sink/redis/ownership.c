#include "sink/redis/ownership.h"

#include "index/store/side_file.h"
#include "sink/redis/comparison.h"
#include "sink/redis/owner_record.h"
#include "window/saved_array.h"

/* The file holds an array of strings: the directory's id, and then RedisWriter.target for each
 * prefix that it has published under. */
#define IDENTITY_FILE "redis"

#define INHERITED_MARK " inherited"

enum {
    DEFINITION_DIGITS = 12
};

struct Ownership {
    const char *directory;
    char *topics; /* sorted, between commas; NULL if it reads none */
    const char *brokers;
    bool may_take_over; /* --redis-take-over, until the directory has first registered */
    char *id;           /* NULL until the directory has one */
    char *admitted_to;  /* the record_name of the record that admitted it, or NULL */
    bool replaces;      /* it is to begin a new record, and inherits all published watches */
    bool takes_over;    /* it replaces the record by --redis-take-over */
    bool was_refused;
    int64_t free_since; /* when it first found the prefix free after a refusal, or 0 */
};

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *join_sorted(const char *const *names)
{
    g_auto(GStrv) sorted = g_strdupv((char **)names);
    qsort((void *)sorted, g_strv_length(sorted), sizeof *sorted, compare_strings);
    return g_strjoinv(",", sorted);
}

Ownership *ownership_new(const RedisConfig *config)
{
    Ownership *ownership = g_new(Ownership, 1);
    *ownership = (Ownership){
        .directory = config->directory,
        .topics = config->topics && *config->topics ? join_sorted(config->topics) : NULL,
        .brokers = config->brokers ? config->brokers : "",
        .may_take_over = config->take_over,
    };
    return ownership;
}

void ownership_free(Ownership *ownership)
{
    if (!ownership)
        return;
    g_free(ownership->topics);
    g_free(ownership->id);
    g_free(ownership->admitted_to);
    g_free(ownership);
}

/* Returns the identity file's array, and sets ownership->id from it. */
static json_t *read_identity(Ownership *ownership, GError **error)
{
    json_t *identity = saved_array_read(ownership->directory, IDENTITY_FILE, error);
    g_free(ownership->id);
    ownership->id = g_strdup(json_string_value(json_array_get(identity, 0)));
    return identity;
}

static bool has_target(const json_t *identity, const char *target)
{
    for (size_t i = 1; i < json_array_size(identity); i++)
        if (g_strcmp0(json_string_value(json_array_get(identity, i)), target) == 0)
            return true;
    return false;
}

static bool shares_broker(const Ownership *ownership, const OwnerRecord *record)
{
    g_auto(GStrv) ours = g_strsplit_set(ownership->brokers, ", ", 0);
    g_auto(GStrv) theirs = g_strsplit_set(record->brokers, ", ", 0);
    for (size_t i = 0; ours[i]; i++)
        if (*ours[i] && g_strv_contains((const char *const *)theirs, ours[i]))
            return true;
    return false;
}

/* A prefix without a record is known by the monitor that last wrote to it. */
static const char *record_name(const OwnerRecord *record, const RedisWriter *writer)
{
    return *record->id ? record->id : writer->seen_publisher;
}

/* When Redis has been emptied, the prefix's owner registers again within a second or two. A monitor
 * that was refused leaves it that time. */
static Admission admit_to_free_prefix(Ownership *ownership)
{
    int64_t now = g_get_monotonic_time();
    if (!ownership->free_since)
        ownership->free_since = now;
    bool waits =
        ownership->was_refused && now - ownership->free_since < LEASE_MS * G_TIME_SPAN_MILLISECOND;
    return waits ? ADMISSION_PENDING : ADMISSION_GRANTED;
}

/* One end is enough for a directory that has another sign of being the same. Without one, a part of
 * the stories, such as a sample that was loaded for a trial, must not replace the whole. */
static bool rows_agree(const Comparison *comparison, bool is_related)
{
    return is_related ? comparison->oldest_agree || comparison->newest_agree
                      : comparison->oldest_agree && comparison->newest_agree;
}

/* A prefix without an owner record names no topics and no ids, so less is asked. */
static Admission admit_without_record(const Ownership *ownership, const OwnerRecord *record,
                                      const Comparison *comparison, bool same_path)
{
    if (rows_agree(comparison, same_path || ownership->topics) ||
        (comparison->had_shared_watch && !comparison->has_rows))
        return ADMISSION_GRANTED;
    if (same_path &&
        (comparison->had_shared_watch || comparison->has_stories || !record->has_watches))
        return ADMISSION_GRANTED;
    return ownership->topics && comparison->shares_watch ? ADMISSION_PENDING : ADMISSION_REFUSED;
}

static Admission admit_by_contents(Ownership *ownership, const OwnerRecord *record,
                                   const Comparison *comparison, bool same_path)
{
    if (!*record->id)
        return admit_without_record(ownership, record, comparison, same_path);
    bool same_topics = g_strcmp0(ownership->topics, record->topics) == 0;
    bool is_related = same_topics || same_path;
    if (rows_agree(comparison, is_related) && (is_related || comparison->shares_all)) {
        /* This is a backup from before the directory had an id, put in its place. */
        ownership->replaces = same_path && !ownership->id;
        return ADMISSION_GRANTED;
    }
    return same_topics && comparison->shares_watch ? ADMISSION_PENDING : ADMISSION_REFUSED;
}

static bool decide(Ownership *ownership, RedisWriter *writer, const OwnerRecord *record,
                   const DirectoryContents *contents, Admission *admission, GError **error)
{
    if (!*record->id && !record->has_watches && !*writer->seen_lease) {
        *admission = admit_to_free_prefix(ownership);
        return true;
    }
    ownership->free_since = 0;
    *admission = ADMISSION_GRANTED;
    if (record->lists_directory ||
        g_strcmp0(ownership->admitted_to, record_name(record, writer)) == 0 ||
        (g_strcmp0(ownership->topics, record->topics) == 0 && shares_broker(ownership, record)))
        return true;
    Comparison comparison;
    if (!comparison_make(&comparison, writer, ownership->directory, contents, error))
        return false;
    bool same_path = g_str_equal(writer->seen_publisher, writer->publisher);
    *admission = admit_by_contents(ownership, record, &comparison, same_path);
    return true;
}

bool ownership_admit(Ownership *ownership, RedisWriter *writer, const DirectoryContents *contents,
                     Admission *admission, GError **error)
{
    json_auto_t *identity = read_identity(ownership, error);
    g_auto(OwnerRecord) record = {0};
    if (!identity || !owner_record_read(&record, writer, ownership->id, error) ||
        !decide(ownership, writer, &record, contents, admission, error))
        return false;
    ownership->was_refused = *admission != ADMISSION_GRANTED;
    ownership->takes_over = ownership->may_take_over;
    if (*admission == ADMISSION_GRANTED) {
        g_free(ownership->admitted_to);
        ownership->admitted_to = *record_name(&record, writer) && (*record.id || record.has_watches)
                                     ? g_strdup(record_name(&record, writer))
                                     : NULL;
    } else if (ownership->takes_over) {
        *admission = ADMISSION_TAKE_OVER;
    } else if (has_target(identity, writer->target) && !record.was_taken_over) {
        *admission = ADMISSION_PENDING;
    }
    return true;
}

char *ownership_describe_refusal(const Ownership *ownership, const RedisWriter *writer)
{
    if (ownership->free_since)
        return g_strdup_printf("the prefix '%s' has been emptied, and is left to its owner for now",
                               writer->prefix);
    const char *publisher = writer->seen_publisher;
    return g_strdup_printf("the prefix '%s' holds the data of another directory%s%s; choose "
                           "another --redis-prefix, or replace that data with --redis-take-over",
                           writer->prefix, *publisher ? ", last published by " : "", publisher);
}

/* The lock keeps the nodes of a cluster from each making an id. */
static bool save_identity(Ownership *ownership, const char *target, GError **error)
{
    g_autoptr(SideLock) lock = side_lock_take(ownership->directory, error);
    json_auto_t *identity = lock ? read_identity(ownership, error) : NULL;
    if (!identity || has_target(identity, target))
        return identity != NULL;
    if (!ownership->id) {
        ownership->id = g_uuid_string_random();
        json_array_insert_new(identity, 0, json_string(ownership->id));
    }
    json_array_append_new(identity, json_string(target));
    return saved_array_write(ownership->directory, IDENTITY_FILE, identity, error);
}

bool ownership_queue_registration(Ownership *ownership, RedisWriter *writer, GError **error)
{
    if (!save_identity(ownership, writer->target, error))
        return false;
    if (ownership->replaces || ownership->takes_over)
        owner_record_queue_reset(writer, ownership->takes_over);
    owner_record_queue_join(writer, ownership->id, ownership->topics, ownership->brokers);
    return true;
}

void ownership_registered(Ownership *ownership)
{
    ownership->may_take_over = ownership->takes_over = ownership->replaces = false;
    ownership->was_refused = false;
    g_clear_pointer(&ownership->admitted_to, g_free);
}

static char *digest_definition(const Watch *watch)
{
    g_autofree char *text =
        g_strjoin("\n", watch_counted_query(watch), watch_counted_where(watch), NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strdup_printf(" %.*s", DEFINITION_DIGITS, digest);
}

void ownership_queue_watch(const Ownership *ownership, RedisWriter *writer, const Watch *watch,
                           bool has_inherited_rows)
{
    g_autofree char *field = owner_record_watch_field(watch->name);
    g_autofree char *digest = digest_definition(watch);
    g_autofree char *note =
        g_strconcat(ownership->id, digest, has_inherited_rows ? INHERITED_MARK : "", NULL);
    LINK_QUEUE(writer_transaction(writer), "HSET", writer->owner_key, field, note);
}

static bool is_own(const Ownership *ownership, const char *note)
{
    return ownership->id && g_str_has_prefix(note, ownership->id);
}

bool ownership_may_delete(const Ownership *ownership, const char *note)
{
    return !*note || ownership->replaces || ownership->takes_over || is_own(ownership, note);
}

bool ownership_note_describes(const char *note, const Watch *watch)
{
    g_autofree char *digest = digest_definition(watch);
    return strstr(note, digest) != NULL;
}

bool ownership_may_inherit(const Ownership *ownership, const Watch *watch, const char *note)
{
    return ownership_note_describes(note, watch) &&
           (!is_own(ownership, note) || g_str_has_suffix(note, INHERITED_MARK));
}
