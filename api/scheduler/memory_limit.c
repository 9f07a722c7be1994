#include "api/scheduler/memory_limit.h"

#include <glib.h>
#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    DECIMAL = 10,
    CGROUP_FIELDS = 3, /* a line of /proc/self/cgroup is ID:CONTROLLERS:PATH */
};

/* A file that is missing, or that says "max", sets no limit. */
static size_t read_limit(const char *path)
{
    g_autofree char *text = NULL;
    guint64 bytes = SIZE_MAX;
    if (g_file_get_contents(path, &text, NULL, NULL))
        g_ascii_string_to_unsigned(g_strstrip(text), DECIMAL, 1, SIZE_MAX, &bytes, NULL);
    return bytes;
}

/* A container may see only the end of its path, as the top of the mount, so every level is tried.
 */
static size_t least_along(const char *root, const char *mount, char *group, const char *file)
{
    size_t least = SIZE_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *path = g_build_filename(root, mount, group, file, NULL);
        size_t limit = read_limit(path);
        least = MIN(least, limit);
    }
    return least;
}

static size_t cgroup_limit(const char *root, const char *line)
{
    g_auto(GStrv) fields = g_strsplit(line, ":", CGROUP_FIELDS);
    if (g_strv_length(fields) < CGROUP_FIELDS)
        return SIZE_MAX;
    if (!*fields[1])
        return least_along(root, "sys/fs/cgroup", fields[2], "memory.max");
    if (strcmp(fields[1], "memory") == 0)
        return least_along(root, "sys/fs/cgroup/memory", fields[2], "memory.limit_in_bytes");
    return SIZE_MAX;
}

size_t memory_limit(const char *root)
{
    struct rlimit data;
    struct rlimit addresses;
    getrlimit(RLIMIT_DATA, &data);
    getrlimit(RLIMIT_AS, &addresses);
    size_t least = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    least = MIN(least, MIN(data.rlim_cur, addresses.rlim_cur));

    g_autofree char *path = g_build_filename(root, "proc/self/cgroup", NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return least;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        size_t limit = cgroup_limit(root, *line);
        least = MIN(least, limit);
    }
    return least;
}
