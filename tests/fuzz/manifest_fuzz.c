/* A manifest whose checksum is right but whose contents are anything at all. */
#include "index/store/deletions.h"
#include "index/store/manifest.h"

/* The store takes this number from the segment, whose size bears it out. */
enum {
    STORIES_MAX = 1 << 16
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Manifest) manifest = manifest_decode((Slice){(const char *)data, size});
    if (!manifest)
        return 0;
    g_autoptr(Manifest) copy = manifest_copy(manifest);
    if (!copy || copy->entries->len != manifest->entries->len ||
        !json_equal(copy->positions, manifest->positions))
        abort();
    for (size_t i = 0; i < manifest->entries->len; i++) {
        const ManifestEntry *entry = manifest_entry(manifest, i);
        g_free(layout_segment_path("data", entry->summary.file));
        if (!entry->deletions || entry->summary.stories > STORIES_MAX)
            continue;
        Deletions *deletions = deletions_unpack(entry->deletions, entry->summary.stories);
        if (deletions && deletions->hidden_count > entry->summary.stories)
            abort();
        deletions_unref(deletions);
    }
    return 0;
}
