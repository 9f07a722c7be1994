/* Implements store_repair. Nothing is destroyed: a damaged file is linked into DATA/damaged/ before
 * the commit that deletes its old name. */
#include "base/error.h"
#include "index/segment/builder.h"
#include "index/segment/format.h"
#include "index/segment/story.h"
#include "index/store/check_report.h"
#include "index/store/reader.h"
#include "index/store/resolve.h"
#include "index/store/side_file.h"
#include "index/store/store_internal.h"

typedef struct {
    const char *directory;
    CheckReport *report;
} Repair;

static const Damage *damage_at(const CheckReport *report, size_t index)
{
    return &g_array_index(report->damage, Damage, index);
}

static bool lies_in(const char *path, const char *folder_name)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(folder);
    return g_str_equal(name, folder_name);
}

/* DATA/2023-10/NAME also becomes DATA/damaged/2023-10-NAME-TIME. */
static bool keep_damaged_file(const char *directory, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autofree char *folder = g_build_filename(directory, DAMAGED_FOLDER, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *parent_name = g_path_get_basename(parent);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *kept =
        g_strdup_printf("%s/%s-%s-%" G_GINT64_FORMAT, folder, parent_name, name, g_get_real_time());
    return disk_make_folder(folder, error) && disk_link(path, kept, error) &&
           disk_sync_folder(folder, error);
}

static bool set_aside(const Repair *repair, GError **error)
{
    for (size_t i = 0; i < repair->report->damage->len; i++) {
        const char *path = damage_at(repair->report, i)->path;
        if (!keep_damaged_file(repair->directory, path, error))
            return false;
        if (lies_in(path, SIDE_FOLDER))
            disk_remove(path);
    }
    return true;
}

static bool is_damaged(const SegmentFile *file, const void *context)
{
    const Repair *repair = context;
    g_autofree char *path = layout_segment_path(repair->directory, *file);
    for (size_t i = 0; i < repair->report->damage->len; i++) {
        if (g_str_equal(damage_at(repair->report, i)->path, path))
            return true;
    }
    return false;
}

/* Takes a segment in as if its stories had just arrived. */
static bool resolve_again(GArray *parts, Segment *segment, SegmentFile file, GError **error)
{
    uint32_t stories = segment_info(segment)->stories;
    g_autofree uint64_t *arrivals = g_new(uint64_t, stories);
    for (uint32_t story = 0; story < stories; story++)
        arrivals[story] = story;
    g_autoptr(GArray) sealed = g_array_new(false, false, sizeof(SealedSegment));
    g_array_append_vals(sealed, &(SealedSegment){segment, arrivals}, 1);
    if (!resolve_round(parts, &(StoreRound){.segments = sealed}, error))
        return false;
    parts_at(parts, parts->len - 1)->file = file;
    return true;
}

static bool salvage(const Repair *repair, SegmentFile file, GArray *parts, GError **error)
{
    g_autofree char *path = layout_segment_path(repair->directory, file);
    GError *failure = NULL;
    g_autoptr(Segment) segment = store_map_segment(path, &failure);
    if (segment && segment_verify(segment, &failure))
        return resolve_again(parts, segment, file, error);
    /* The segment cannot be read, so only its folder tells when its stories were. */
    SegmentSummary month = {.first_time = file.month,
                            .last_time = format_month_of(file.month).end - 1};
    return check_report_add(repair->report, path, &month, failure, error) &&
           keep_damaged_file(repair->directory, path, error);
}

static Manifest *rebuild_manifest(const char *directory, void *context, GError **error)
{
    g_autoptr(Manifest) manifest = manifest_new();
    g_autoptr(GArray) files = layout_list_segments(directory, error);
    if (!files || !manifest_newest_number(directory, &manifest->number, error))
        return NULL;
    g_autoptr(GArray) parts = parts_new();
    for (size_t i = 0; i < files->len; i++) {
        SegmentFile file = g_array_index(files, SegmentFile, i);
        manifest->number = MAX(manifest->number, file.epoch);
        if (!salvage(context, file, parts, error))
            return NULL;
    }
    for (size_t i = 0; i < parts->len; i++) {
        const Part *part = parts_at(parts, i);
        ManifestEntry entry = part_entry(part);
        g_array_append_val(manifest->entries, entry);
        if (manifest->corpus != CORPUS_NGRAMS)
            manifest->corpus = story_weight(part->segment, 0) ? CORPUS_NGRAMS : CORPUS_STORIES;
    }
    return g_steal_pointer(&manifest);
}

static bool repair_stopped(Repair *repair, GError **error)
{
    CommitterConfig config = {
        .directory = repair->directory, .rebuild = rebuild_manifest, .context = repair};
    /* A damaged manifest must be linked into damaged/ before the first commit deletes it. */
    if (!set_aside(repair, error))
        return false;
    g_autoptr(Committer) committer = committer_open(&config, error);
    return committer && committer_remove(committer, is_damaged, repair, error);
}

static bool repair_running(const Repair *repair, Store *store, GError **error)
{
    g_autoptr(GArray) removed = parts_new();
    return set_aside(repair, error) && store_remove(store, is_damaged, repair, removed, error);
}

/* While the manifest was damaged its segments could not be checked. The running store has now
 * committed a new one, so they can. */
static bool repair_segments_too(CheckReport *report, Store *store, GError **error)
{
    g_autoptr(CheckReport) second = store_check(store->directory, error);
    if (!second || !repair_running(&(Repair){store->directory, second}, store, error))
        return false;
    g_array_append_vals(report->damage, second->damage->data, second->damage->len);
    g_array_set_clear_func(second->damage, NULL);
    report->files = second->files;
    report->bytes = second->bytes;
    return true;
}

CheckReport *store_repair(const char *directory, Store *running, GError **error)
{
    g_autoptr(CheckReport) report = store_check(directory, error);
    if (!report || report->damage->len == 0)
        return g_steal_pointer(&report);
    Repair repair = {directory, report};
    const char *first = damage_at(report, 0)->path;
    bool lost_manifest =
        lies_in(first, MANIFEST_FOLDER) || g_str_has_suffix(first, MANIFEST_FOLDER);
    bool repaired = running ? repair_running(&repair, running, error) &&
                                  (!lost_manifest || repair_segments_too(report, running, error))
                            : repair_stopped(&repair, error);
    return repaired ? g_steal_pointer(&report) : NULL;
}
