#include "cluster/metadata.h"

#include "base/error.h"
#include "cluster/limits.h"
#include "index/store/manifest.h"
#include "index/store/side_file.h"

#define METADATA_FILE "cluster"
#define SHARD_PREFIX "shard-"
#define DEFAULT_GROUP "tidings"

void cluster_metadata_clear(ClusterMetadata *metadata)
{
    g_free(metadata->group);
    g_free(metadata->name);
    *metadata = (ClusterMetadata){0};
}

bool cluster_metadata_exists(const char *directory)
{
    return side_file_stamp(directory, METADATA_FILE) != 0;
}

bool cluster_metadata_read(const char *directory, ClusterMetadata *metadata, GError **error)
{
    g_autoptr(GBytes) bytes = side_file_read(directory, METADATA_FILE, error);
    if (!bytes)
        return false;
    json_auto_t *saved =
        json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL);
    int shards = 0;
    int ngrams = 0;
    int created_by = 1;
    const char *group = NULL;
    const char *name = NULL;
    if (json_unpack(saved, "{si sb ss s?s s?i}", "shards", &shards, "ngrams", &ngrams, "group",
                    &group, "name", &name, "created_by", &created_by) != 0 ||
        shards < 1 || shards > LIMIT_SHARDS)
        return FAIL(error, ERROR_DAMAGED,
                    "%s/" SIDE_FOLDER "/" METADATA_FILE " describes no cluster", directory);
    *metadata = (ClusterMetadata){(unsigned)shards, ngrams ? CORPUS_NGRAMS : CORPUS_STORIES,
                                  g_strdup(group), g_strdup(name), created_by == 1};
    return true;
}

bool cluster_metadata_write(const char *directory, const ClusterMetadata *metadata, GError **error)
{
    json_auto_t *saved =
        json_pack("{si sb ss ss* si}", "shards", (int)metadata->shards, "ngrams",
                  metadata->corpus == CORPUS_NGRAMS, "group", metadata->group, "name",
                  metadata->name, "created_by", metadata->from_format1 ? 1 : FORMAT_VERSION);
    g_autofree char *text = json_dumps(saved, JSON_COMPACT);
    return side_file_write(directory, METADATA_FILE, slice_of(text), error);
}

static bool create(const char *directory, const ClusterMetadata *wanted, GError **error)
{
    g_autofree char *manifests = g_build_filename(directory, MANIFEST_FOLDER, NULL);
    if (g_file_test(manifests, G_FILE_TEST_EXISTS))
        return FAIL(error, ERROR_USAGE,
                    "%s is a single monitor's; give the cluster a new directory, then move the "
                    "stories there with export and replay",
                    directory);
    g_auto(ClusterMetadata) metadata = {
        .shards = wanted->shards ? wanted->shards : DEFAULT_SHARDS,
        .corpus = wanted->corpus,
        .group = g_strdup(wanted->group ? wanted->group : DEFAULT_GROUP),
    };
    if (!g_regex_match_simple("^[A-Za-z0-9._-]{1,200}$", metadata.group, G_REGEX_RAW, 0))
        return FAIL(error, ERROR_USAGE,
                    "a cluster's --group also names a topic, so it has up to 200 letters, digits, "
                    "dots, underscores and hyphens");
    return cluster_metadata_write(directory, &metadata, error);
}

static bool check_fit(const char *directory, const ClusterMetadata *wanted, GError **error)
{
    g_auto(ClusterMetadata) metadata = {0};
    if (!cluster_metadata_read(directory, &metadata, error))
        return false;
    if (wanted->shards && wanted->shards != metadata.shards)
        return FAIL(error, ERROR_USAGE, "the cluster in %s has --shards %u, which cannot change",
                    directory, metadata.shards);
    if (wanted->group && !g_str_equal(wanted->group, metadata.group))
        return FAIL(error, ERROR_USAGE, "the cluster in %s has --group %s, which cannot change",
                    directory, metadata.group);
    return wanted->corpus == metadata.corpus ||
           FAIL(error, ERROR_USAGE, "the cluster in %s holds %s", directory,
                metadata.corpus == CORPUS_NGRAMS ? "n-grams; give --input ngrams" : "stories");
}

bool cluster_metadata_settle(const char *directory, const ClusterMetadata *wanted, GError **error)
{
    if (cluster_metadata_exists(directory))
        return check_fit(directory, wanted, error);
    g_autoptr(SideLock) lock = side_lock_take(directory, error);
    return lock &&
           (cluster_metadata_exists(directory) ? check_fit : create)(directory, wanted, error);
}

char *cluster_metadata_shard_path(const char *directory, unsigned shard)
{
    return g_strdup_printf("%s/" SHARD_PREFIX "%03u", directory, shard);
}

bool cluster_metadata_covers(const char *directory)
{
    g_autofree char *path = g_canonicalize_filename(directory, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return g_str_has_prefix(name, SHARD_PREFIX) && cluster_metadata_exists(parent);
}
