/* The options that name webhooks. */
#pragma once

#include "api/command/arguments.h"
#include "sink/webhook/destination.h"

/* --webhook and --webhook-file. */
extern const Parameter webhook_parameters[];

/* The result borrows from `arguments`. If one of the two options was typed, the other's variable or
 * key is left out. */
DestinationOptions webhook_options_from(const Arguments *arguments);

/* Visits the values that webhook_options_from returns. */
void webhook_options_visit(const Arguments *arguments, ArgumentVisitor visit, void *context);

bool is_webhook_option(const char *name);
