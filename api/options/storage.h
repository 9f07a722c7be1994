/* The options that say where stories are stored, and how. */
#pragma once

#include "api/command/arguments.h"
#include "monitor/config.h"

#define MEMORY_PARAMETER                                                                           \
    {                                                                                              \
        PARAMETER("memory", SIZE, "SIZE", "Memory for what is not yet written, such as 512M"),     \
            .flags = PARAMETER_LOCAL, .minimum = 1 << 20                                           \
    }
#define LEXICON_PARAMETER                                                                          \
    {                                                                                              \
        PARAMETER("lexicon", PATH, "FILE",                                                         \
                  "Words for the tone model, in place of the directory's"),                        \
            .flags = PARAMETER_LOCAL | PARAMETER_REPEATED                                          \
    }

/* --data, --threads, --memory and --lexicon, which every command that adds stories takes. */
extern const Parameter store_parameters[];

/* --flush-every and --retain, which only a running monitor takes. */
extern const Parameter schedule_parameters[];

/* The result borrows from `arguments`. */
StorageConfig storage_config_from(const Arguments *arguments);
