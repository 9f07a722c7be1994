/* What the commands that post to webhooks share. They post at once and report the answer, so their
 * messages do not pass through an outbox. */
#pragma once

#include "api/command/command.h"
#include "sink/webhook/destination.h"

/* A row for each webhook that was posted to. */
extern const RowColumn posting_columns[];

/* The caller initialises it to zero. */
typedef struct {
    GPtrArray *known;
    GPtrArray *chosen; /* of Destination, which `known` owns */
} Posting;

/* Chooses the webhooks in `names`, which ends with NULL, or all if it is empty. They are those of
 * the call's own options if it has any, and otherwise the running monitor's. */
bool posting_open(const Call *call, const char *const *names, Posting *posting, GError **error);
void posting_clear(Posting *posting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Posting, posting_clear)

/* Returns a new message for a receiver of that format. */
typedef ChatMessage *(*MessageComposer)(const PayloadFormat *format, void *context);

/* Posts to each chosen webhook, and writes the rows. If any fails, the others are still posted to,
 * and the error says which did and which did not get the message. With `retries`, a post that may
 * succeed later is tried again, for as long as LIMIT_COMMAND_PAUSES allows. */
bool posting_send(const Call *call, const Posting *posting, MessageComposer compose, void *context,
                  bool retries, GError **error);
