#include "index/store/check.h"

#include "base/error.h"
#include "index/store/catalog.h"
#include "index/store/check_report.h"
#include "index/store/limits.h"
#include "index/store/side_file.h"
#include "index/time/calendar.h"

static void clear_damage(void *data)
{
    Damage *damage = data;
    g_free(damage->path);
    g_free(damage->problem);
}

CheckReport *check_report_new(void)
{
    CheckReport *report = g_new0(CheckReport, 1);
    report->damage = g_array_new(false, false, sizeof(Damage));
    g_array_set_clear_func(report->damage, clear_damage);
    return report;
}

void check_report_free(CheckReport *report)
{
    if (!report)
        return;
    g_array_unref(report->damage);
    g_free(report);
}

bool check_report_add(CheckReport *report, const char *path, const SegmentSummary *summary,
                      GError *failure, GError **error)
{
    if (failure->code != ERROR_DAMAGED) {
        g_propagate_error(error, failure);
        return false;
    }
    Damage damage = {.path = g_strdup(path), .problem = g_strdup(failure->message)};
    if (summary) {
        damage.from = calendar_floor(summary->first_time, HOUR_MS);
        damage.to = calendar_floor(summary->last_time, HOUR_MS) + HOUR_MS;
        damage.stories = summary->live;
    }
    g_array_append_val(report->damage, damage);
    g_error_free(failure);
    return true;
}

static bool add_segment_damage(CheckReport *report, const char *directory, SegmentSummary summary,
                               GError *failure, GError **error)
{
    g_autofree char *path = layout_segment_path(directory, summary.file);
    return check_report_add(report, path, &summary, failure, error);
}

/* Maps every file before any is read through, so that a writer has little time to sweep one. */
static GArray *map_segments(CheckReport *report, const char *directory, const Manifest *manifest,
                            GError **error)
{
    g_autoptr(GArray) parts = parts_new();
    for (size_t i = 0; i < manifest->entries->len; i++) {
        const ManifestEntry *entry = manifest_entry(manifest, i);
        GError *failure = NULL;
        Part part;
        if (part_open(directory, entry, &part, &failure))
            g_array_append_val(parts, part);
        else if (!add_segment_damage(report, directory, entry->summary, failure, error))
            return NULL;
    }
    return g_steal_pointer(&parts);
}

static bool verify_segments(CheckReport *report, const char *directory, const GArray *parts,
                            GError **error)
{
    for (size_t i = 0; i < parts->len; i++) {
        const Part *part = parts_at(parts, i);
        GError *failure = NULL;
        report->bytes += part_bytes(part);
        if (!segment_verify(part->segment, &failure) &&
            !add_segment_damage(report, directory, part_summary(part), failure, error))
            return false;
    }
    return true;
}

static bool add_manifest_damage(CheckReport *report, const char *directory, GError *failure,
                                GError **error)
{
    uint64_t number;
    manifest_newest_number(directory, &number, NULL);
    g_autofree char *path = number ? manifest_path(directory, number)
                                   : g_strconcat(directory, "/" MANIFEST_FOLDER, NULL);
    return check_report_add(report, path, NULL, failure, error);
}

static bool check_index(CheckReport *report, const char *directory, GError **error)
{
    for (int races = 0;; races++) {
        GError *failure = NULL;
        g_array_set_size(report->damage, 0);
        report->files = 1;
        g_autoptr(Manifest) manifest = manifest_load(directory, &failure);
        if (!manifest)
            return add_manifest_damage(report, directory, failure, error);
        report->files += manifest->entries->len;
        g_autoptr(GArray) parts = map_segments(report, directory, manifest, error);
        if (!parts)
            return false;
        if (report->damage->len == 0 || races == LIMIT_MANIFEST_RACES ||
            !manifest_is_stale(directory, manifest->number))
            return verify_segments(report, directory, parts, error);
    }
}

static bool check_side_files(CheckReport *report, const char *directory, GError **error)
{
    g_autoptr(GPtrArray) names = side_file_list(directory, error);
    for (size_t i = 0; names && i < names->len; i++) {
        GError *failure = NULL;
        g_autoptr(GBytes) contents = side_file_read(directory, names->pdata[i], &failure);
        g_autofree char *path = g_build_filename(directory, SIDE_FOLDER, names->pdata[i], NULL);
        report->files++;
        if (contents)
            report->bytes += g_bytes_get_size(contents);
        else if (!check_report_add(report, path, NULL, failure, error))
            return false;
    }
    return names != NULL;
}

CheckReport *store_check(const char *directory, GError **error)
{
    g_autoptr(CheckReport) report = check_report_new();
    if (!check_index(report, directory, error) || !check_side_files(report, directory, error))
        return NULL;
    return g_steal_pointer(&report);
}
