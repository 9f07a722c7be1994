#include "sink/webhook/outbox.h"

#include "index/store/side_file.h"
#include "sink/message/message.h"
#include "sink/webhook/limits.h"
#include "window/alert/alert.h"
#include "window/saved_array.h"

#define QUEUE_PREFIX "outbox-"
#define PROGRESS_PREFIX "posted-"

typedef struct {
    char *name;
    uint64_t stamp; /* of the version that was last read */
} OutboxFile;

typedef enum {
    LANE_URGENT,
    LANE_STORIES,
    LANES,
} Lane;

typedef struct {
    json_int_t finished[LANES]; /* the id up to which each lane needs no more posting */
    json_int_t begun;           /* the id of the alert of which `lines` have been posted */
    json_int_t lines;
} Progress;

struct Outbox {
    char *directory;
    OutboxFile queue_file;    /* holds [read_up_to, alerts], some of which may be finished */
    OutboxFile progress_file; /* holds the four numbers of Progress */
    json_int_t read_up_to;
    json_t *waiting;
    Progress progress;
};

static Lane lane_of(const json_t *alert)
{
    bool is_story = g_strcmp0(member_text(alert, "kind"), alert_kind_name(ALERT_STORY)) == 0;
    return is_story ? LANE_STORIES : LANE_URGENT;
}

/* Returns NULL if the file is unchanged or cannot be read. */
static json_t *read_if_changed(const Outbox *outbox, OutboxFile *file)
{
    uint64_t stamp = side_file_stamp(outbox->directory, file->name);
    if (stamp == file->stamp)
        return NULL;
    file->stamp = stamp;
    g_autoptr(GError) error = NULL;
    json_t *saved = saved_array_read(outbox->directory, file->name, &error);
    if (!saved)
        g_warning("alerts may be lost or posted twice: %s", error->message);
    return saved;
}

/* Takes `contents`. */
static void save(const Outbox *outbox, OutboxFile *file, json_t *contents)
{
    g_autoptr(GError) error = NULL;
    if (saved_array_write(outbox->directory, file->name, contents, &error))
        file->stamp = side_file_stamp(outbox->directory, file->name);
    else
        g_warning("a restart may lose alerts or post them twice: %s", error->message);
    json_decref(contents);
}

static void save_queue(Outbox *outbox)
{
    save(outbox, &outbox->queue_file, json_pack("[IO]", outbox->read_up_to, outbox->waiting));
}

static void save_progress(Outbox *outbox)
{
    const Progress *progress = &outbox->progress;
    save(outbox, &outbox->progress_file,
         json_pack("[IIII]", progress->finished[LANE_URGENT], progress->finished[LANE_STORIES],
                   progress->begun, progress->lines));
}

static void remove_finished(Outbox *outbox)
{
    for (size_t i = json_array_size(outbox->waiting); i-- > 0;) {
        const json_t *alert = json_array_get(outbox->waiting, i);
        if (member_count(alert, "id") <= outbox->progress.finished[lane_of(alert)])
            json_array_remove(outbox->waiting, i);
    }
}

static void refresh_progress(Outbox *outbox)
{
    json_auto_t *saved = read_if_changed(outbox, &outbox->progress_file);
    Progress read = {0};
    if (json_unpack(saved, "[IIII]", &read.finished[LANE_URGENT], &read.finished[LANE_STORIES],
                    &read.begun, &read.lines) != 0)
        return;
    for (Lane lane = 0; lane < LANES; lane++)
        read.finished[lane] = MAX(read.finished[lane], outbox->progress.finished[lane]);
    outbox->progress = read;
}

void outbox_refresh(Outbox *outbox)
{
    json_auto_t *queue = read_if_changed(outbox, &outbox->queue_file);
    json_int_t read_up_to = 0;
    json_t *alerts = NULL;
    if (json_unpack(queue, "[Io]", &read_up_to, &alerts) == 0 && json_is_array(alerts) &&
        read_up_to >= outbox->read_up_to) {
        outbox->read_up_to = read_up_to;
        json_array_clear(outbox->waiting);
        json_array_extend(outbox->waiting, alerts);
    }
    refresh_progress(outbox);
    /* If the queue's file is lost, the alerts that waited in it are taken from the log again. */
    const json_int_t *finished = outbox->progress.finished;
    outbox->read_up_to =
        MAX(outbox->read_up_to, MIN(finished[LANE_URGENT], finished[LANE_STORIES]));
    remove_finished(outbox);
}

Outbox *outbox_open(const char *directory, const char *name, int64_t start)
{
    Outbox *outbox = g_new(Outbox, 1);
    *outbox = (Outbox){.directory = g_strdup(directory),
                       .queue_file.name = g_strconcat(QUEUE_PREFIX, name, NULL),
                       .progress_file.name = g_strconcat(PROGRESS_PREFIX, name, NULL),
                       .read_up_to = -1,
                       .waiting = json_array(),
                       .progress.finished = {-1, -1}};
    outbox_refresh(outbox);
    if (outbox->read_up_to < 0) {
        outbox->read_up_to = start;
        outbox->progress = (Progress){.finished = {start, start}};
        save_queue(outbox);
        save_progress(outbox);
    }
    return outbox;
}

void outbox_free(Outbox *outbox)
{
    g_free(outbox->directory);
    g_free(outbox->queue_file.name);
    g_free(outbox->progress_file.name);
    json_decref(outbox->waiting);
    g_free(outbox);
}

int64_t outbox_read_up_to(const Outbox *outbox)
{
    return outbox->read_up_to;
}

static void drop_excess(Outbox *outbox, Lane lane)
{
    json_t *waiting = outbox->waiting;
    for (size_t i = 0;
         i < json_array_size(waiting) && json_array_size(waiting) > LIMIT_OUTBOX_ALERTS;) {
        if (lane_of(json_array_get(waiting, i)) == lane)
            json_array_remove(waiting, i);
        else
            i++;
    }
}

size_t outbox_add(Outbox *outbox, json_t *alerts, int64_t read_up_to)
{
    json_array_extend(outbox->waiting, alerts);
    remove_finished(outbox);
    size_t offered = json_array_size(outbox->waiting);
    drop_excess(outbox, LANE_STORIES);
    drop_excess(outbox, LANE_URGENT);
    outbox->read_up_to = read_up_to;
    save_queue(outbox);
    return offered - json_array_size(outbox->waiting);
}

const json_t *outbox_waiting(const Outbox *outbox)
{
    return outbox->waiting;
}

const json_t *outbox_next(const Outbox *outbox)
{
    const json_t *oldest = json_array_get(outbox->waiting, 0);
    if (member_count(oldest, "id") == outbox->progress.begun)
        return oldest;
    for (size_t i = 0; i < json_array_size(outbox->waiting); i++)
        if (lane_of(json_array_get(outbox->waiting, i)) == LANE_URGENT)
            return json_array_get(outbox->waiting, i);
    return oldest;
}

size_t outbox_posted_lines(const Outbox *outbox, int64_t id)
{
    return outbox->progress.begun == id ? (size_t)outbox->progress.lines : 0;
}

void outbox_set_posted_lines(Outbox *outbox, int64_t id, size_t lines)
{
    outbox->progress.begun = id;
    outbox->progress.lines = (json_int_t)lines;
    save_progress(outbox);
}

static void advance(Outbox *outbox, Lane lane, int64_t id)
{
    outbox->progress.finished[lane] = MAX(outbox->progress.finished[lane], id);
}

static void save_finished(Outbox *outbox)
{
    remove_finished(outbox);
    save_progress(outbox);
    /* This frees the disk of the finished alerts, once it is cheap. */
    if (json_array_size(outbox->waiting) == 0)
        save_queue(outbox);
}

void outbox_finish(Outbox *outbox, const json_t *alert)
{
    advance(outbox, lane_of(alert), member_count(alert, "id"));
    save_finished(outbox);
}

size_t outbox_expire(Outbox *outbox, int64_t id)
{
    size_t count = 0;
    for (; count < json_array_size(outbox->waiting); count++) {
        const json_t *alert = json_array_get(outbox->waiting, count);
        if (member_count(alert, "id") >= id)
            break;
        advance(outbox, lane_of(alert), member_count(alert, "id"));
    }
    if (count)
        save_finished(outbox);
    return count;
}

GPtrArray *outbox_list(const char *directory)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) files = side_file_list(directory, NULL);
    for (guint i = 0; files && i < files->len; i++) {
        const char *file = files->pdata[i];
        if (g_str_has_prefix(file, QUEUE_PREFIX))
            g_ptr_array_add(names, g_strdup(file + strlen(QUEUE_PREFIX)));
    }
    return names;
}
