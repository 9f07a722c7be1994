/* For the fuzz targets that read a command and its arguments. */
#pragma once

#include "api/command/command.h"

/* Returns new arguments with a valid value for every parameter that a request may set. */
Arguments *calls_sample_arguments(const Command *command);

/* Reads every value as a handler would. That must be safe for any value that was accepted. */
void calls_read_arguments(const Arguments *arguments);
