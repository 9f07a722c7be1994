#include "api/options/redis.h"

const Parameter redis_parameters[] = {
    {PARAMETER("redis", TEXT, "URL",
               "Publish the watches to this Redis, such as redis://localhost:6379"),
     .flags = PARAMETER_LOCAL | PARAMETER_SECRET},
    {PARAMETER("redis-prefix", TEXT, "PREFIX", "What its keys begin with"),
     .flags = PARAMETER_LOCAL, .fallback = "tidings"},
    {PARAMETER(
         "redis-retain", DURATION, "DURATION",
         "How much history it holds; by default a new watch gets its share of two million rows"),
     .flags = PARAMETER_LOCAL, .minimum = 1},
    {PARAMETER("redis-take-over", FLAG, NULL,
               "Take the prefix from another data directory, and replace its rows"),
     .flags = PARAMETER_LOCAL | PARAMETER_EXPLICIT},
    {PARAMETER("redis-password", TEXT, "PASSWORD",
               "In place of the URL's; best given as TIDINGS_REDIS_PASSWORD"),
     .flags = PARAMETER_LOCAL | PARAMETER_SECRET, .yields_to = "redis-password-file"},
    {PARAMETER("redis-password-file", PATH, "FILE", "A file that holds the password"),
     .flags = PARAMETER_LOCAL},
    {0},
};

void redis_options_read(const Arguments *arguments, MonitorConfig *config)
{
    config->redis = (RedisConfig){
        .url = arguments_in_effect(arguments, "redis") ? arguments_text(arguments, "redis") : NULL,
        .password = arguments_text(arguments, "redis-password"),
        .password_file = arguments_text(arguments, "redis-password-file"),
        .prefix = arguments_text(arguments, "redis-prefix"),
        .take_over = arguments_flag(arguments, "redis-take-over"),
        .topics = arguments_list(arguments, "topic"),
        .brokers = arguments_text(arguments, "brokers"),
    };
    config->redis_retain = arguments_integer(arguments, "redis-retain");
}
