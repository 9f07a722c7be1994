/* The parameters that say where records come from and how to read them. */
#pragma once

#include "api/command/arguments.h"
#include "consumer/kafka/client.h"
#include "consumer/record/input_format.h"

/* There is a parameter for each member of InputOptions. */
extern const Parameter input_parameters[];

/* --brokers (-b), --property (-X) and --property-file (-F). */
extern const Parameter broker_parameters[];

/* Both borrow from `arguments`. */
InputOptions input_options_from(const Arguments *arguments);
KafkaSettings broker_settings_from(const Arguments *arguments);
