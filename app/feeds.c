#include "app/feeds.h"

#include "api/options/input.h"
#include "index/time/calendar.h"

#define LISTED (PARAMETER_LOCAL | PARAMETER_REPEATED)

const Parameter feed_parameters[] = {
    {PARAMETER("feed", TEXT, "URL", "Poll this RSS, Atom or JSON feed, or this news API"),
     .flags = LISTED | PARAMETER_SECRET},
    {PARAMETER("feeds", PATH, "FILE", "Poll the feeds in this file: OPML, or a URL on each line"),
     .flags = LISTED},
    {PARAMETER("feed-header", TEXT, "[HOST=]NAME:VALUE",
               "Send this header to that host; the value may be ${env:NAME} or ${file:PATH}"),
     .flags = LISTED | PARAMETER_SECRET},
    {PARAMETER("poll-every", DURATION, "DURATION", "How often each feed is polled"),
     .flags = PARAMETER_LOCAL, .fallback = "15m", .minimum = SECOND_MS / 10, .maximum = WEEK_MS},
    {PARAMETER("poll-timeout", DURATION, "DURATION", "How long a feed may take to answer in full"),
     .flags = PARAMETER_LOCAL, .fallback = "30s", .minimum = SECOND_MS / 10, .maximum = HOUR_MS},
    {0},
};

bool feeds_are_named(const Arguments *arguments)
{
    return arguments_given(arguments, "feed") || arguments_given(arguments, "feeds");
}

PollerConfig poller_config_from(const Arguments *arguments)
{
    return (PollerConfig){
        .feeds = {.urls = arguments_list(arguments, "feed"),
                  .files = arguments_list(arguments, "feeds"),
                  .headers = arguments_list(arguments, "feed-header")},
        .input = input_options_from(arguments),
        .interval = arguments_integer(arguments, "poll-every"),
        .timeout = arguments_integer(arguments, "poll-timeout"),
    };
}
