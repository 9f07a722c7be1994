/* The parameters that say where records come from and how to read them. */
#pragma once

#include "api/command/arguments.h"
#include "consumer/record/input_format.h"
#include "consumer/kafka/client.h"

/* One for each member of FeedOptions. */
extern const Parameter feed_parameters[];

/* --brokers (-b), --property (-X) and --property-file (-F). */
extern const Parameter broker_parameters[];

/* Both borrow from `arguments`. */
FeedOptions feed_options_from(const Arguments *arguments);
KafkaSettings broker_settings_from(const Arguments *arguments);
