#include "cluster/owner.h"

#include "base/error.h"
#include "index/store/disk.h"
#include "index/store/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWNERS_FOLDER "owners"
#define OWNER_FILE_MODE (S_IRUSR | S_IWUSR | S_IRGRP)

enum {
    DECIMAL = 10,
    MOST_RACES = 5,
};

void shard_owner_clear(ShardOwner *owner)
{
    g_free(owner->url);
    *owner = (ShardOwner){0};
}

static void make_secret(char secret[OWNER_SECRET_LENGTH + 1])
{
    uint64_t words[2];
    if (getrandom(words, sizeof words, 0) != sizeof words)
        g_error("cannot get random bytes: %s", g_strerror(errno));
    g_snprintf(secret, OWNER_SECRET_LENGTH + 1, "%016" PRIx64 "%016" PRIx64, words[0], words[1]);
}

ShardOwner shard_owner_new(uint64_t epoch, const char *url)
{
    ShardOwner owner = {.epoch = epoch, .url = g_strdup(url), .wire_version = PEER_WIRE_VERSION};
    make_secret(owner.question);
    make_secret(owner.answer);
    return owner;
}

/* Returns 0 if the name is not that of an owner file. */
static uint64_t epoch_named(const char *name)
{
    guint64 epoch = 0;
    g_ascii_string_to_unsigned(name, DECIMAL, 1, UINT64_MAX, &epoch, NULL);
    return epoch;
}

static char *path_of(const char *folder, uint64_t epoch)
{
    return g_strdup_printf("%s/%" PRIu64, folder, epoch);
}

static bool read_newest(const char *folder, ShardOwner *owner, GError **error)
{
    g_autoptr(GPtrArray) names = disk_list(folder, error);
    uint64_t epoch = 0;
    for (guint i = 0; names && i < names->len; i++)
        epoch = MAX(epoch, epoch_named(names->pdata[i]));
    if (!epoch)
        return names != NULL;
    g_autofree char *path = path_of(folder, epoch);
    json_error_t cause;
    json_auto_t *saved = json_load_file(path, 0, &cause);
    const char *url = NULL;
    const char *question = NULL;
    const char *answer = NULL;
    int wire_version = 1; /* the owner files of that version lack the key */
    if (!saved || json_unpack_ex(saved, &cause, 0, "{s?s s?i ss ss}", "url", &url, "wire",
                                 &wire_version, "question", &question, "answer", &answer) != 0)
        return FAIL(error, ERROR_FAILED, "cannot read %s: %s", path, cause.text);
    *owner =
        (ShardOwner){.epoch = epoch, .url = g_strdup(url), .wire_version = (unsigned)wire_version};
    g_strlcpy(owner->question, question, sizeof owner->question);
    g_strlcpy(owner->answer, answer, sizeof owner->answer);
    return true;
}

bool shard_owner_read(const char *shard, ShardOwner *owner, GError **error)
{
    g_autofree char *folder = g_build_filename(shard, OWNERS_FOLDER, NULL);
    /* A new owner may remove the file between the listing and the reading. */
    for (int races = 0; races < MOST_RACES; races++) {
        if (read_newest(folder, owner, NULL))
            return true;
    }
    return read_newest(folder, owner, error);
}

bool shard_owner_write(const char *shard, const ShardOwner *owner, GError **error)
{
    g_autofree char *folder = g_build_filename(shard, OWNERS_FOLDER, NULL);
    g_autofree char *path = path_of(folder, owner->epoch);
    json_auto_t *saved =
        json_pack("{ss* si ss ss}", "url", owner->url, "wire", (int)owner->wire_version, "question",
                  owner->question, "answer", owner->answer);
    g_autofree char *text = json_dumps(saved, JSON_COMPACT);
    g_autoptr(GError) cause = NULL;
    if (!disk_make_folder(folder, error))
        return false;
    if (!g_file_set_contents_full(path, text, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  OWNER_FILE_MODE, &cause))
        return FAIL(error, ERROR_FAILED, "%s", cause->message);
    permissions_inherit(path);
    g_autoptr(GPtrArray) names = disk_list(folder, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        uint64_t epoch = epoch_named(names->pdata[i]);
        g_autofree char *older = path_of(folder, epoch);
        if (epoch && epoch < owner->epoch)
            disk_remove(older);
    }
    return true;
}

static int open_file(const char *shard, const ShardOwner *owner)
{
    g_autofree char *folder = g_build_filename(shard, OWNERS_FOLDER, NULL);
    g_autofree char *path = path_of(folder, owner->epoch);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Unlike flock's, this kind of lock can be tested without being taken. */
int shard_owner_lock(const char *shard, const ShardOwner *owner, GError **error)
{
    int descriptor = open_file(shard, owner);
    if (descriptor >= 0 && fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0)
        return descriptor;
    int cause = errno;
    g_set_error(error, TIDINGS_ERROR, cause == ENOENT ? ERROR_FENCED : ERROR_FAILED,
                "cannot lock the owner file in %s: %s", shard, g_strerror(cause));
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

bool shard_owner_is_alive(const char *shard, const ShardOwner *owner)
{
    int descriptor = open_file(shard, owner);
    if (descriptor < 0)
        return false;
    struct flock lock = {.l_type = F_WRLCK};
    bool locked = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return locked;
}
