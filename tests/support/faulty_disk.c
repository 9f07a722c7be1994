#include "tests/support/faulty_disk.h"

#include "base/threads.h"
#include "index/store/manifest.h"
#include "tests/support/testing.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file or folder, whatever its names. */
typedef struct {
    int descriptor; /* keeps its inode number from being used again */
    bool is_folder;
    GBytes *synced_contents;
    GHashTable *synced_names; /* name to Node */
} Node;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    char *root;
    GHashTable *nodes; /* by inode number */
    size_t countdown;
    int error_number;
    bool stays_broken;
    bool struck;
    bool sync_failed;
    size_t retried_syncs;
    bool full;
    size_t free_writes;
    DiskCall trigger;
    const char *needle;
    void (*action)(void *context);
    void *context;
} disk;

static void node_free(void *data)
{
    Node *node = data;
    close(node->descriptor);
    g_bytes_unref(node->synced_contents);
    g_clear_pointer(&node->synced_names, g_hash_table_unref);
    g_free(node);
}

static Node *node_at(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    Node *node = g_hash_table_lookup(disk.nodes, GSIZE_TO_POINTER(status.st_ino));
    if (!node) {
        node = g_new0(Node, 1);
        node->descriptor = open(path, O_PATH | O_CLOEXEC);
        node->is_folder = S_ISDIR(status.st_mode);
        g_hash_table_insert(disk.nodes, GSIZE_TO_POINTER(status.st_ino), node);
    }
    return node;
}

static GHashTable *present_names(const char *folder)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        Node *node = node_at(path);
        if (node)
            g_hash_table_insert(names, g_strdup(name), node);
    }
    return names;
}

static void remember_sync(const char *path)
{
    Node *node = node_at(path);
    char *contents;
    size_t length;
    if (node && node->is_folder) {
        g_clear_pointer(&node->synced_names, g_hash_table_unref);
        node->synced_names = present_names(path);
    } else if (node && g_file_get_contents(path, &contents, &length, NULL)) {
        g_bytes_unref(node->synced_contents);
        node->synced_contents = g_bytes_new_take(contents, length);
    }
}

static int want_of_space(DiskCall call, const char *path)
{
    struct stat status;
    if (call == DISK_REMOVE && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size > 0 && status.st_nlink == 1)
        disk.free_writes++;
    if (call != DISK_WRITE)
        return 0;
    if (disk.free_writes == 0)
        return ENOSPC;
    disk.free_writes--;
    return 0;
}

static int decide(DiskCall call, const char *path)
{
    LOCK_GUARD(&lock);
    if (call == DISK_READ)
        return 0;
    disk.retried_syncs += call == DISK_SYNC && disk.sync_failed;
    if ((disk.struck && disk.stays_broken) || (disk.countdown && --disk.countdown == 0)) {
        disk.struck = true;
        disk.sync_failed |= call == DISK_SYNC;
        return disk.error_number;
    }
    if (call == DISK_SYNC)
        remember_sync(path);
    return disk.full ? want_of_space(call, path) : 0;
}

static int hook(DiskCall call, const char *path)
{
    pthread_mutex_lock(&lock);
    void (*action)(void *) = NULL;
    void *context = disk.context;
    if (disk.action && call == disk.trigger && strstr(path, disk.needle)) {
        action = disk.action;
        disk.action = NULL;
    }
    pthread_mutex_unlock(&lock);
    if (action)
        action(context);
    return decide(call, path);
}

void faulty_disk_stop(void)
{
    disk_set_hook(NULL);
    LOCK_GUARD(&lock);
    g_clear_pointer(&disk.nodes, g_hash_table_unref);
    g_free(disk.root);
    memset(&disk, 0, sizeof disk);
}

void faulty_disk_start(const char *root)
{
    faulty_disk_stop();
    disk.root = g_strdup(root);
    disk.nodes = g_hash_table_new_full(NULL, NULL, NULL, node_free);
    disk_set_hook(hook);
}

static void arm(size_t nth, int error_number, bool stays_broken)
{
    LOCK_GUARD(&lock);
    disk.countdown = nth;
    disk.error_number = error_number;
    disk.stays_broken = stays_broken;
    disk.struck = disk.sync_failed = disk.full = false;
}

void faulty_disk_fail_nth(size_t nth, int error_number)
{
    arm(nth, error_number, false);
}

void faulty_disk_die_at(size_t nth)
{
    arm(nth, EIO, true);
}

void faulty_disk_mend(void)
{
    arm(0, 0, false);
}

bool faulty_disk_has_struck(void)
{
    LOCK_GUARD(&lock);
    return disk.struck;
}

size_t faulty_disk_retried_syncs(void)
{
    LOCK_GUARD(&lock);
    return disk.retried_syncs;
}

void faulty_disk_fill(void)
{
    LOCK_GUARD(&lock);
    disk.full = true;
    disk.free_writes = 0;
}

void faulty_disk_before(DiskCall call, const char *needle, void (*action)(void *), void *context)
{
    LOCK_GUARD(&lock);
    disk.trigger = call;
    disk.needle = needle;
    disk.action = action;
    disk.context = context;
}

static void restore(const Node *node, const char *from, const char *to, PowerCut cut)
{
    if (!node->is_folder) {
        Slice contents =
            node->synced_contents ? slice_of_bytes(node->synced_contents) : slice_of("");
        assert_true(g_file_set_contents_full(to, contents.data, (gssize)contents.length,
                                             G_FILE_SET_CONTENTS_NONE, DEFFILEMODE, NULL));
        return;
    }
    mkdir(to, ACCESSPERMS);
    bool kept = cut == POWER_CUT_KEEPS_NAMES ||
                (cut == POWER_CUT_KEEPS_MANIFESTS && g_str_has_suffix(from, MANIFEST_FOLDER));
    g_autoptr(GHashTable) present = kept ? present_names(from) : NULL;
    GHashTable *names = kept ? present : node->synced_names;
    g_autoptr(GList) keys = names ? g_hash_table_get_keys(names) : NULL;
    for (const GList *key = keys; key; key = key->next) {
        g_autofree char *source = g_build_filename(from, key->data, NULL);
        g_autofree char *target = g_build_filename(to, key->data, NULL);
        restore(g_hash_table_lookup(names, key->data), source, target, cut);
    }
}

char *faulty_disk_cut_power(PowerCut cut)
{
    LOCK_GUARD(&lock);
    char *remains = scratch_new();
    restore(node_at(disk.root), disk.root, remains, cut);
    return remains;
}

void file_flip(const char *path, size_t offset)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    char byte = 0;
    assert_int_equal(pread(descriptor, &byte, 1, (off_t)offset), 1);
    byte ^= 2;
    assert_int_equal(pwrite(descriptor, &byte, 1, (off_t)offset), 1);
    close(descriptor);
}

GPtrArray *files_matching(const char *directory, const char *pattern)
{
    g_autofree char *whole = g_build_filename(directory, pattern, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    glob_t found = {0};
    glob(whole, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        g_ptr_array_add(paths, g_strdup(found.gl_pathv[i]));
    globfree(&found);
    return paths;
}
