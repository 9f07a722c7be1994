#include "api/scheduler/memory_limit.h"

#include "tests/support/testing.h"

/* Returns the limit in a root that holds these files, given as paths and contents up to a NULL. */
static size_t limit_with(const char *const *files)
{
    char *root = scratch_new();
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(root, files[0], NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
        assert_true(g_file_set_contents(path, files[1], -1, NULL));
    }
    size_t limit = memory_limit(root);
    scratch_remove(root);
    return limit;
}

#define LIMIT_WITH(...) limit_with((const char *const[]){__VA_ARGS__, NULL})

static void the_least_limit_above_the_group_holds(NO_STATE)
{
    assert_int_equal(LIMIT_WITH("proc/self/cgroup", "0::/a/b/c\n", "sys/fs/cgroup/a/b/c/memory.max",
                                "max\n", "sys/fs/cgroup/a/b/memory.max", "5000\n",
                                "sys/fs/cgroup/a/memory.max", "7000\n"),
                     5000);
}

static void a_container_has_its_limit_at_the_top_of_the_mount(NO_STATE)
{
    assert_int_equal(LIMIT_WITH("proc/self/cgroup", "0::/\n", "sys/fs/cgroup/memory.max", "6000\n"),
                     6000);
    assert_int_equal(LIMIT_WITH("proc/self/cgroup", "5:cpu:/x\n4:memory:/docker/abc\n0::/\n",
                                "sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n"),
                     8000);
}

static void without_a_limit_it_is_the_machine_s_memory(NO_STATE)
{
    size_t machine = LIMIT_WITH("unrelated", "");
    assert_in_range(machine, 1 << 20, SIZE_MAX / 4);
    assert_int_equal(LIMIT_WITH("proc/self/cgroup", "4:memory:/\n",
                                "sys/fs/cgroup/memory/memory.limit_in_bytes",
                                "9223372036854771712\n"),
                     machine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_limit_above_the_group_holds),
        cmocka_unit_test(a_container_has_its_limit_at_the_top_of_the_mount),
        cmocka_unit_test(without_a_limit_it_is_the_machine_s_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
