#include "cluster/metadata.h"

#include "cluster/limits.h"
#include "base/error.h"
#include "index/store/manifest.h"
#include "index/store/side_file.h"

#define CHARTER_FILE "cluster"
#define SHARD_PREFIX "shard-"
#define DEFAULT_GROUP "tidings"

void charter_clear(Charter *charter)
{
    g_free(charter->group);
    g_free(charter->name);
    *charter = (Charter){0};
}

bool charter_exists(const char *directory)
{
    return side_file_stamp(directory, CHARTER_FILE) != 0;
}

bool charter_read(const char *directory, Charter *charter, GError **error)
{
    g_autoptr(GBytes) bytes = side_file_read(directory, CHARTER_FILE, error);
    if (!bytes)
        return false;
    json_auto_t *saved =
        json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL);
    int shards = 0;
    int ngrams = 0;
    const char *group = NULL;
    const char *name = NULL;
    if (json_unpack(saved, "{si sb ss s?s}", "shards", &shards, "ngrams", &ngrams, "group", &group,
                    "name", &name) != 0 ||
        shards < 1 || shards > LIMIT_SHARDS)
        return FAIL(error, ERROR_DAMAGED,
                    "%s/" SIDE_FOLDER "/" CHARTER_FILE " describes no cluster", directory);
    *charter = (Charter){(unsigned)shards, ngrams ? STORE_NGRAMS : STORE_STORIES, g_strdup(group),
                         g_strdup(name)};
    return true;
}

bool charter_write(const char *directory, const Charter *charter, GError **error)
{
    json_auto_t *saved =
        json_pack("{si sb ss ss*}", "shards", (int)charter->shards, "ngrams",
                  charter->kind == STORE_NGRAMS, "group", charter->group, "name", charter->name);
    g_autofree char *text = json_dumps(saved, JSON_COMPACT);
    return side_file_write(directory, CHARTER_FILE, slice_of(text), error);
}

static bool found(const char *directory, const Charter *wanted, GError **error)
{
    g_autofree char *manifests = g_build_filename(directory, MANIFEST_FOLDER, NULL);
    if (g_file_test(manifests, G_FILE_TEST_EXISTS))
        return FAIL(error, ERROR_USAGE,
                    "%s is a single monitor's; give the cluster a new directory, then move the "
                    "stories there with export and replay",
                    directory);
    g_auto(Charter) charter = {
        .shards = wanted->shards ? wanted->shards : DEFAULT_SHARDS,
        .kind = wanted->kind,
        .group = g_strdup(wanted->group ? wanted->group : DEFAULT_GROUP),
    };
    if (!g_regex_match_simple("^[A-Za-z0-9._-]{1,200}$", charter.group, G_REGEX_RAW, 0))
        return FAIL(error, ERROR_USAGE,
                    "a cluster's --group also names a topic, so it has up to 200 letters, digits, "
                    "dots, underscores and hyphens");
    return charter_write(directory, &charter, error);
}

static bool check_fit(const char *directory, const Charter *wanted, GError **error)
{
    g_auto(Charter) charter = {0};
    if (!charter_read(directory, &charter, error))
        return false;
    if (wanted->shards && wanted->shards != charter.shards)
        return FAIL(error, ERROR_USAGE, "the cluster in %s has --shards %u, which cannot change",
                    directory, charter.shards);
    if (wanted->group && !g_str_equal(wanted->group, charter.group))
        return FAIL(error, ERROR_USAGE, "the cluster in %s has --group %s, which cannot change",
                    directory, charter.group);
    return wanted->kind == charter.kind ||
           FAIL(error, ERROR_USAGE, "the cluster in %s holds %s", directory,
                charter.kind == STORE_NGRAMS ? "n-grams; give --input ngrams" : "stories");
}

bool charter_settle(const char *directory, const Charter *wanted, GError **error)
{
    if (charter_exists(directory))
        return check_fit(directory, wanted, error);
    g_autoptr(SideLock) lock = side_lock_take(directory, error);
    return lock && (charter_exists(directory) ? check_fit : found)(directory, wanted, error);
}

char *charter_shard_path(const char *directory, unsigned shard)
{
    return g_strdup_printf("%s/" SHARD_PREFIX "%03u", directory, shard);
}

bool charter_covers(const char *directory)
{
    g_autofree char *path = g_canonicalize_filename(directory, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return g_str_has_prefix(name, SHARD_PREFIX) && charter_exists(parent);
}
