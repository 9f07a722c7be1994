/* What ThreadSanitizer is told to ignore. It sees the calls that an uninstrumented library makes to
 * malloc, memcpy and pthreads, but not the atomic operations that order those calls. Each rule is
 * as narrow as the library's symbols allow, and none hides an access made by the project's own
 * code. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    return
        /* librdkafka frees buffers and destroys locks when an atomic reference count reaches zero.
         * This ignores only the calls that it makes itself, so its callbacks are still checked. */
        "called_from_lib:librdkafka.so\n"
        /* librdkafka cannot always finish destroying a client. The process then exits without it,
         * and the client's own threads are never joined. */
        "thread:thrd_create\n"
        /* librdkafka starts a client's first thread before it has initialised all of its locks.
         * Nothing else uses C11's mutexes. */
        "race:mtx_init\n"
        /* GLib frees a GBytes when its atomic reference count reaches zero. */
        "race:g_bytes_unref\n"
        /* GLib allocates a GRWLock at its first use, and publishes it with a compare-and-swap. */
        "race:g_rw_lock_reader_lock\n";
}

/* GLib guards its interned strings with a futex, and has no symbol there for a rule to name. This
 * takes the function's place, and adds a lock that the sanitizer can see. */
const char *g_intern_string(const char *text);
const char *g_intern_string(const char *text)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const char *(*intern)(const char *) = dlsym(RTLD_NEXT, "g_intern_string");
    pthread_mutex_lock(&lock);
    const char *interned = intern(text);
    pthread_mutex_unlock(&lock);
    return interned;
}

/* The sanitizer does not follow mremap, and would take a buffer that moves to an address for the
 * one that another thread had there. This copies instead, which serves base/buffer.c, its one user.
 */
void *mremap(void *address, size_t old_size, size_t new_size, int flags, ...)
{
    (void)flags;
    if (new_size <= old_size) {
        size_t kept = new_size + -new_size % (size_t)getpagesize();
        munmap((char *)address + kept, old_size - kept);
        return address;
    }
    void *moved = mmap(NULL, new_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (moved != MAP_FAILED) {
        memcpy(moved, address, old_size);
        munmap(address, old_size);
    }
    return moved;
}
