#include "sink/redis/dataset.h"

#include "index/store/side_file.h"
#include "sink/redis/claim.h"
#include "sink/redis/likeness.h"
#include "window/saved_array.h"

/* The file holds an array of strings: the directory's id, and then RedisWriter.place for each
 * prefix that it has published under. */
#define IDENTITY_FILE "redis"

struct Dataset {
    const char *directory;
    char *topics; /* sorted, between commas; NULL if it reads none */
    const char *brokers;
    bool may_take_over; /* --redis-take-over, until the directory has first claimed the prefix */
    char *id;           /* NULL until the directory has one */
    char *admitted_to;  /* the claim_name of the claim that admitted it, or NULL */
    bool replaces;      /* it is to begin a new claim, and inherits all published watches */
    bool takes_over;    /* it replaces the claim by --redis-take-over */
    bool was_refused;
    int64_t unclaimed_since; /* when it first found the prefix free after a refusal, or 0 */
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

Dataset *dataset_new(const RedisConfig *config)
{
    Dataset *dataset = g_new(Dataset, 1);
    *dataset = (Dataset){
        .directory = config->directory,
        .topics = config->topics && *config->topics ? join_sorted(config->topics) : NULL,
        .brokers = config->brokers ? config->brokers : "",
        .may_take_over = config->take_over,
    };
    return dataset;
}

void dataset_free(Dataset *dataset)
{
    if (!dataset)
        return;
    g_free(dataset->topics);
    g_free(dataset->id);
    g_free(dataset->admitted_to);
    g_free(dataset);
}

/* Returns the identity file's array, and sets dataset->id from it. */
static json_t *read_identity(Dataset *dataset, GError **error)
{
    json_t *identity = saved_array_read(dataset->directory, IDENTITY_FILE, error);
    g_free(dataset->id);
    dataset->id = g_strdup(json_string_value(json_array_get(identity, 0)));
    return identity;
}

static bool has_place(const json_t *identity, const char *place)
{
    for (size_t i = 1; i < json_array_size(identity); i++)
        if (g_strcmp0(json_string_value(json_array_get(identity, i)), place) == 0)
            return true;
    return false;
}

static bool shares_broker(const Dataset *dataset, const Claim *claim)
{
    g_auto(GStrv) ours = g_strsplit_set(dataset->brokers, ", ", 0);
    g_auto(GStrv) theirs = g_strsplit_set(claim->brokers, ", ", 0);
    for (size_t i = 0; ours[i]; i++)
        if (*ours[i] && g_strv_contains((const char *const *)theirs, ours[i]))
            return true;
    return false;
}

/* A prefix without a claim is known by the monitor that last wrote to it. */
static const char *claim_name(const Claim *claim, const RedisWriter *writer)
{
    return *claim->id ? claim->id : writer->seen_publisher;
}

/* When Redis has been emptied, the prefix's owner claims it again within a second or two. A monitor
 * that was refused leaves it that time. */
static Admission admit_to_free_prefix(Dataset *dataset)
{
    int64_t now = g_get_monotonic_time();
    if (!dataset->unclaimed_since)
        dataset->unclaimed_since = now;
    bool waits =
        dataset->was_refused && now - dataset->unclaimed_since < LEASE_MS * G_TIME_SPAN_MILLISECOND;
    return waits ? ADMISSION_PENDING : ADMISSION_GRANTED;
}

/* A prefix from before there were claims names no topics and no ids, so less is asked. */
static Admission admit_without_claim(const Dataset *dataset, const Claim *claim,
                                     const Likeness *likeness, bool same_path)
{
    if (likeness->rows_agree || (likeness->had_shared_watch && !likeness->has_rows))
        return ADMISSION_GRANTED;
    if (same_path && (likeness->had_shared_watch || likeness->has_stories || !claim->has_watches))
        return ADMISSION_GRANTED;
    return dataset->topics && likeness->shares_watch ? ADMISSION_PENDING : ADMISSION_REFUSED;
}

static Admission admit_by_contents(Dataset *dataset, const Claim *claim, const Likeness *likeness,
                                   bool same_path)
{
    if (!*claim->id)
        return admit_without_claim(dataset, claim, likeness, same_path);
    bool same_topics = g_strcmp0(dataset->topics, claim->topics) == 0;
    if (likeness->rows_agree && (same_topics || same_path || likeness->shares_all)) {
        /* This is a backup from before the directory had an id, put in its place. */
        dataset->replaces = same_path && !dataset->id;
        return ADMISSION_GRANTED;
    }
    return same_topics && likeness->shares_watch ? ADMISSION_PENDING : ADMISSION_REFUSED;
}

static bool decide(Dataset *dataset, RedisWriter *writer, const Claim *claim,
                   const DatasetContents *contents, Admission *admission, GError **error)
{
    if (!*claim->id && !claim->has_watches && !*writer->seen_lease) {
        *admission = admit_to_free_prefix(dataset);
        return true;
    }
    dataset->unclaimed_since = 0;
    *admission = ADMISSION_GRANTED;
    if (claim->lists_directory || g_strcmp0(dataset->admitted_to, claim_name(claim, writer)) == 0 ||
        (g_strcmp0(dataset->topics, claim->topics) == 0 && shares_broker(dataset, claim)))
        return true;
    Likeness likeness;
    if (!likeness_measure(&likeness, writer, dataset->directory, contents, error))
        return false;
    bool same_path = g_str_equal(writer->seen_publisher, writer->owner);
    *admission = admit_by_contents(dataset, claim, &likeness, same_path);
    return true;
}

bool dataset_seek_admission(Dataset *dataset, RedisWriter *writer, const DatasetContents *contents,
                            Admission *admission, GError **error)
{
    json_auto_t *identity = read_identity(dataset, error);
    g_auto(Claim) claim = {0};
    if (!identity || !claim_read(&claim, writer, dataset->id, error) ||
        !decide(dataset, writer, &claim, contents, admission, error))
        return false;
    dataset->was_refused = *admission != ADMISSION_GRANTED;
    dataset->takes_over = dataset->may_take_over && !claim.lists_directory;
    if (*admission == ADMISSION_GRANTED) {
        g_free(dataset->admitted_to);
        dataset->admitted_to = *claim_name(&claim, writer) && (*claim.id || claim.has_watches)
                                   ? g_strdup(claim_name(&claim, writer))
                                   : NULL;
    } else if (dataset->takes_over) {
        *admission = ADMISSION_TAKE_OVER;
    } else if (has_place(identity, writer->place) && !claim.was_taken_over) {
        *admission = ADMISSION_PENDING;
    }
    return true;
}

char *dataset_describe_refusal(const Dataset *dataset, const RedisWriter *writer)
{
    if (dataset->unclaimed_since)
        return g_strdup_printf("the prefix '%s' has been emptied, and is left to its owner for now",
                               writer->prefix);
    const char *publisher = writer->seen_publisher;
    return g_strdup_printf("the prefix '%s' holds the data of another directory%s%s; choose "
                           "another --redis-prefix, or replace that data with --redis-take-over",
                           writer->prefix, *publisher ? ", last published by " : "", publisher);
}

/* The lock keeps the nodes of a cluster from each making an id. */
static bool save_identity(Dataset *dataset, const char *place, GError **error)
{
    g_autoptr(SideLock) lock = side_lock_take(dataset->directory, error);
    json_auto_t *identity = lock ? read_identity(dataset, error) : NULL;
    if (!identity || has_place(identity, place))
        return identity != NULL;
    if (!dataset->id) {
        dataset->id = g_uuid_string_random();
        json_array_insert_new(identity, 0, json_string(dataset->id));
    }
    json_array_append_new(identity, json_string(place));
    return saved_array_write(dataset->directory, IDENTITY_FILE, identity, error);
}

bool dataset_queue_claim(Dataset *dataset, RedisWriter *writer, GError **error)
{
    if (!save_identity(dataset, writer->place, error))
        return false;
    if (dataset->replaces || dataset->takes_over)
        claim_queue_reset(writer, dataset->takes_over);
    claim_queue_join(writer, dataset->id, dataset->topics, dataset->brokers);
    return true;
}

void dataset_claimed(Dataset *dataset)
{
    dataset->may_take_over = dataset->takes_over = dataset->replaces = false;
    dataset->was_refused = false;
    g_clear_pointer(&dataset->admitted_to, g_free);
}

void dataset_queue_watch(const Dataset *dataset, RedisWriter *writer, const char *name)
{
    g_autofree char *field = claim_watch_field(name);
    LINK_QUEUE(writer_transaction(writer), "HSET", writer->claim_key, field, dataset->id);
}

bool dataset_may_delete(const Dataset *dataset, const char *publisher)
{
    return !*publisher || dataset->replaces || dataset->takes_over ||
           g_strcmp0(publisher, dataset->id) == 0;
}
