#include "index/store/lease.h"

#include "base/threads.h"
#include "index/store/disk.h"
#include "index/store/limits.h"

#include <stdatomic.h>

struct Lease {
    char *path;
    sem_t ended;
    pthread_t renewer;
};

/* The names of this process's leases start with it. */
static char *process_prefix;

static void choose_prefix(void)
{
    process_prefix = g_uuid_string_random();
}

static const char *own_prefix(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_prefix);
    return process_prefix;
}

static void *renew_until_ended(void *data)
{
    Lease *lease = data;
    while (!semaphore_wait_until(&lease->ended, g_get_monotonic_time() + LIMIT_LEASE_RENEWAL))
        disk_touch(lease->path);
    return NULL;
}

Lease *lease_take(const char *folder)
{
    static atomic_uint taken;
    g_autofree char *path =
        g_strdup_printf("%s/%s-%u" LEASE_SUFFIX, folder, own_prefix(), atomic_fetch_add(&taken, 1));
    if (!disk_make_folder(folder, NULL) || !disk_touch(path))
        return NULL;
    Lease *lease = g_atomic_rc_box_new0(Lease);
    lease->path = g_steal_pointer(&path);
    sem_init(&lease->ended, 0, 0);
    lease->renewer = thread_start("lease", renew_until_ended, lease);
    return lease;
}

Lease *lease_ref(Lease *lease)
{
    return lease ? g_atomic_rc_box_acquire(lease) : NULL;
}

static void lease_end(void *data)
{
    Lease *lease = data;
    sem_post(&lease->ended);
    pthread_join(lease->renewer, NULL);
    sem_destroy(&lease->ended);
    disk_remove(lease->path);
    g_free(lease->path);
}

void lease_unref(Lease *lease)
{
    if (lease)
        g_atomic_rc_box_release_full(lease, lease_end);
}

GPtrArray *leases_of_others(const char *folder)
{
    GPtrArray *names = disk_list(folder, NULL);
    for (size_t i = names ? names->len : 0; i-- > 0;) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        bool is_lease = g_str_has_suffix(names->pdata[i], LEASE_SUFFIX);
        bool lapsed = is_lease && g_get_real_time() - disk_modified(path) > LIMIT_LEASE_SILENCE;
        if (lapsed)
            disk_remove(path);
        if (!is_lease || lapsed || g_str_has_prefix(names->pdata[i], own_prefix()))
            g_ptr_array_remove_index_fast(names, i);
    }
    return names;
}
