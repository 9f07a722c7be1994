#include "api/options/storage.h"

#include "api/command/command.h"

enum {
    MOST_THREADS = 1024,
};

const Parameter store_parameters[] = {
    {PARAMETER("data", PATH, "DIR", "The data directory"), .flags = PARAMETER_LOCAL,
     .fallback = DEFAULT_DATA_DIRECTORY},
    {PARAMETER("threads", INTEGER, "N", "Threads that index; by default one for each core"),
     .flags = PARAMETER_LOCAL, .minimum = 1, .maximum = MOST_THREADS},
    MEMORY_PARAMETER,
    LEXICON_PARAMETER,
    {0},
};

const Parameter schedule_parameters[] = {
    {PARAMETER("flush-every", DURATION, "DURATION", "How often the window is written to disk"),
     .flags = PARAMETER_LOCAL, .fallback = "30s", .minimum = 1},
    {PARAMETER("retain", DURATION, "DURATION",
               "Drop each month once it ended this long ago, such as 365d"),
     .flags = PARAMETER_LOCAL, .minimum = 1},
    {0},
};

StorageConfig storage_config_from(const Arguments *arguments)
{
    return (StorageConfig){
        .directory = arguments_text(arguments, "data"),
        .must_exist = arguments_command(arguments)->access == ACCESS_WRITE,
        .lexicons = arguments_list(arguments, "lexicon"),
        .threads = (unsigned)arguments_integer(arguments, "threads"),
        .memory = (size_t)arguments_integer(arguments, "memory"),
        .flush_every = arguments_integer(arguments, "flush-every"),
        .retain = arguments_integer(arguments, "retain"),
    };
}
