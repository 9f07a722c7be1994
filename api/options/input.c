#include "api/options/input.h"

const Parameter input_parameters[] = {
    {PARAMETER("input", TEXT, "KIND",
               "What the records are: stories, or GDELT's television ngrams")},
    {PARAMETER("field", TEXT, "ROLE=PATH",
               "Where a record has its time, source, url, title or body, such as body=a.b.c"),
     .flags = PARAMETER_REPEATED},
    {PARAMETER("tag", TEXT, "NAME=PATH", "Add a field that queries can filter by"),
     .flags = PARAMETER_REPEATED},
    {PARAMETER("key", TEXT, "ROLES", "What makes two records the same story, between commas")},
    {PARAMETER("keep", TEXT, "WHICH", "Which of two such records stays: last or first")},
    {PARAMETER("input-tz", TEXT, "ZONE", "The zone of times that name none; by default UTC")},
    {PARAMETER("default-time", TEXT, "TIME", "The time of records that have none, or now")},
    {PARAMETER("time-format", TEXT, "PATTERN", "How times are written, as for strptime")},
    {PARAMETER("date-order", TEXT, "ORDER", "How to read 6/9/2017: dmy, mdy or ymd")},
    {PARAMETER("encoding", TEXT, "NAME", "A legacy encoding, such as GB18030 or Windows-1252")},
    {0},
};

const Parameter broker_parameters[] = {
    {PARAMETER("brokers", TEXT, "HOSTS", "Kafka's brokers, as HOST:PORT between commas"),
     .flags = PARAMETER_LOCAL, .letter = 'b'},
    {PARAMETER("property", TEXT, "NAME=VALUE",
               "A librdkafka property; the value may be ${env:NAME} or ${file:PATH}"),
     .flags = PARAMETER_LOCAL | PARAMETER_REPEATED | PARAMETER_SECRET, .letter = 'X'},
    {PARAMETER("property-file", PATH, "FILE", "A file of such properties"),
     .flags = PARAMETER_LOCAL, .letter = 'F'},
    {0},
};

InputOptions input_options_from(const Arguments *arguments)
{
    return (InputOptions){
        .input = arguments_text(arguments, "input"),
        .fields = arguments_list(arguments, "field"),
        .tags = arguments_list(arguments, "tag"),
        .key = arguments_text(arguments, "key"),
        .keep = arguments_text(arguments, "keep"),
        .input_tz = arguments_text(arguments, "input-tz"),
        .default_time = arguments_text(arguments, "default-time"),
        .time_format = arguments_text(arguments, "time-format"),
        .date_order = arguments_text(arguments, "date-order"),
        .encoding = arguments_text(arguments, "encoding"),
    };
}

KafkaSettings broker_settings_from(const Arguments *arguments)
{
    return (KafkaSettings){
        .brokers = arguments_text(arguments, "brokers"),
        .property_file = arguments_text(arguments, "property-file"),
        .properties = arguments_list(arguments, "property"),
    };
}
