/* The alerts that wait for one destination, oldest first, in memory and in two side files:
 *
 *     state/outbox-NAME   the id up to which the alert log has been read, and the alerts taken
 *     state/posted-NAME   how far posting has come in each lane, and within one alert
 *
 * Alerts of the kind `story` are one lane, and all others are the urgent lane. Each lane is posted
 * in order, and the urgent one first, so that a flood of stories delays no spike.
 *
 * Alerts and the id that they were read up to are saved in one step, so a crash neither loses nor
 * doubles one. A post rewrites only the small file. The positions only advance, so a late write by
 * a cluster's former leader undoes nothing that the new one has read. If a write fails, it is
 * logged, and the outbox goes on from memory. The caller keeps threads apart. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Outbox Outbox;

/* Reads the files. An outbox that has none starts empty, after the alert with the id `start`. */
Outbox *outbox_open(const char *directory, const char *name, int64_t start);
void outbox_free(Outbox *outbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outbox, outbox_free)

/* Reads what other processes have written to the files since. */
void outbox_refresh(Outbox *outbox);

/* The id up to which the alert log has been read. */
int64_t outbox_read_up_to(const Outbox *outbox);

/* Adds an array of alerts, as alert_to_json makes them, which are all that this destination is to
 * get of those up to the id `read_up_to`. Returns how many were dropped to stay within
 * LIMIT_OUTBOX_ALERTS: the oldest of the kind `story` go first, and then the oldest others. */
size_t outbox_add(Outbox *outbox, json_t *alerts, int64_t read_up_to);

/* Borrows the array of the waiting alerts, until the outbox is next changed or refreshed. */
const json_t *outbox_waiting(const Outbox *outbox);

/* Borrows the alert to post next in the same way, or returns NULL. One that is partly posted comes
 * before any other. */
const json_t *outbox_next(const Outbox *outbox);

/* How many lines of that alert's message have been posted. It is 0 unless it takes several posts.
 */
size_t outbox_posted_lines(const Outbox *outbox, int64_t id);
void outbox_set_posted_lines(Outbox *outbox, int64_t id, size_t lines);

/* Removes an alert that outbox_next gave, and that needs no more posting. It may be a copy. */
void outbox_finish(Outbox *outbox, const json_t *alert);

/* Removes the alerts whose ids are below `id`, and returns how many there were. */
size_t outbox_expire(Outbox *outbox, int64_t id);

/* A new array of the names of the destinations that have an outbox in the directory. */
GPtrArray *outbox_list(const char *directory);
