/* A shard's owner file, which another node wrote. It is refused with an error that names it, or it
 * gives an owner that can be written and read back. Its URL is never contacted. */
#include "cluster/owner.h"
#include "tests/fuzz/fuzzing.h"

enum {
    EPOCH = 7
};

static char *owner_path(void)
{
    return g_strdup_printf("%s/owners/%d", fuzz_directory(), EPOCH);
}

static void add_seed(char **arguments, const char *url)
{
    g_auto(ShardOwner) owner = shard_owner_new(EPOCH, url);
    /* Random secrets would add another seed at every run. */
    memset(owner.question, 'q', OWNER_SECRET_LENGTH);
    memset(owner.answer, 'a', OWNER_SECRET_LENGTH);
    g_autofree char *path = owner_path();
    g_autofree char *text = NULL;
    g_assert(shard_owner_write(fuzz_directory(), &owner, NULL));
    g_assert(g_file_get_contents(path, &text, NULL, NULL));
    fuzz_add_seed(arguments, slice_of(text));
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, char ***arguments)
{
    add_seed(*arguments, "http://127.0.0.1:8420");
    add_seed(*arguments, NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *path = owner_path();
    g_assert(g_file_set_contents_full(path, fuzz_input(data, size).data, (gssize)size,
                                      G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
    g_auto(ShardOwner) owner = {0};
    g_autoptr(GError) error = NULL;
    if (!shard_owner_read(fuzz_directory(), &owner, &error)) {
        g_assert(strstr(error->message, path));
        return 0;
    }
    g_assert(owner.epoch == EPOCH);

    g_auto(ShardOwner) again = {0};
    g_assert(shard_owner_write(fuzz_directory(), &owner, NULL));
    g_assert(shard_owner_read(fuzz_directory(), &again, NULL));
    g_assert(owner.wire_version == again.wire_version);
    g_assert(g_strcmp0(owner.url, again.url) == 0);
    g_assert(g_str_equal(owner.question, again.question));
    g_assert(g_str_equal(owner.answer, again.answer));
    return 0;
}
