/* The options that set up a monitor. monitor.c reads them. */
#include "monitor/monitor.h"

#include "api/command/command.h"

enum {
    MOST_THREADS = 1024,
};

#define SECRET (PARAMETER_LOCAL | PARAMETER_SECRET)

#define REDIS_PARAMETERS                                                                           \
    {PARAMETER("redis", TEXT, "URL",                                                               \
               "Publish the watches to this Redis, such as redis://localhost:6379"),               \
     .flags = SECRET},                                                                             \
        {PARAMETER("redis-prefix", TEXT, "PREFIX", "What its keys begin with"),                    \
         .flags = PARAMETER_LOCAL, .fallback = "tidings"},                                         \
        {PARAMETER("redis-retain", DURATION, "DURATION",                                           \
                   "How much history it holds; by default two million rows over all watches"),     \
         .flags = PARAMETER_LOCAL, .minimum = 1},                                                  \
        {PARAMETER("redis-password", TEXT, "PASSWORD",                                             \
                   "In place of the URL's; best given as TIDINGS_REDIS_PASSWORD"),                 \
         .flags = SECRET, .yields_to = "redis-password-file"},                                     \
    {                                                                                              \
        PARAMETER("redis-password-file", PATH, "FILE", "A file that holds the password"),          \
            .flags = PARAMETER_LOCAL                                                               \
    }

const Parameter monitor_redis_parameters[] = {REDIS_PARAMETERS, {0}};

const Parameter monitor_parameters[] = {
    {PARAMETER("data", PATH, "DIR", "The data directory"), .flags = PARAMETER_LOCAL,
     .fallback = DEFAULT_DATA_DIRECTORY},
    {PARAMETER("threads", INTEGER, "N", "Threads that index; by default one for each core"),
     .flags = PARAMETER_LOCAL, .minimum = 1, .maximum = MOST_THREADS},
    MONITOR_MEMORY_PARAMETER,
    MONITOR_LEXICON_PARAMETER,
    REDIS_PARAMETERS,
    {0},
};

const Parameter monitor_watch_parameters[] = {
    {PARAMETER("watch", TEXT, "NAME=QUERY", "Add a watch, which stays in the data directory"),
     .flags = PARAMETER_REPEATED},
    {PARAMETER("where", TEXT, "QUERY", "Narrow the hits and the total of each --watch"),
     .flags = PARAMETER_REPEATED},
    {0},
};

const Parameter monitor_running_parameters[] = {
    {PARAMETER("flush-every", DURATION, "DURATION", "How often the window is written to disk"),
     .flags = PARAMETER_LOCAL, .fallback = "30s", .minimum = 1},
    {PARAMETER("retain", DURATION, "DURATION",
               "Drop each month once it ended this long ago, such as 365d"),
     .flags = PARAMETER_LOCAL, .minimum = 1},
    {PARAMETER("sensitivity", TEXT, "LEVEL",
               "How readily alerts are raised: low, normal, high or a number"),
     .flags = PARAMETER_LOCAL, .fallback = "normal"},
    {PARAMETER("webhook", TEXT, "URL", "Post alerts here, as Slack messages"), .flags = SECRET,
     .yields_to = "webhook-file"},
    {PARAMETER("webhook-file", PATH, "FILE", "A file that holds that URL"),
     .flags = PARAMETER_LOCAL},
    {0},
};
