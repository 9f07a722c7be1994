/* Notices a topic whose every message is rejected, and logs that. A replay reports its rejects in
 * its final summary, but a topic never ends. The streaks are kept in one table for the whole
 * process, and any thread may use it. */
#pragma once

#include "consumer/kafka/status.h"
#include "window/window.h"

/* Follows one run of a topic's messages on their way to `output`. Zero the other members. */
typedef struct {
    const RecordOutput *output;
    const char *topic; /* interned */
    bool accepted;
    uint64_t streak; /* the rejects since the last record that was accepted */
    char *example;   /* the origin and reason of the first of them */
} RejectRun;

/* Returns the output to decode the run into. It borrows `run`. */
RecordOutput reject_run_output(RejectRun *run);

/* Adds the run to its topic's streak, and frees what it holds. */
void reject_run_finish(RejectRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RejectRun, reject_run_finish)

/* Returns new text with a line for each topic whose latest messages were all rejected. A topic that
 * is no longer among the partitions of `kafka` is soon left to the node that now reads it. */
char *reject_streak_problems(const KafkaStatus *kafka);
