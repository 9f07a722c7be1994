/* Limits of webhooks, each with its reason. docs/webhooks.md lists them. */
#pragma once

#include "index/time/calendar.h"

/* Each webhook has a thread, a connection and two files. */
#define LIMIT_WEBHOOKS 32

/* An outbox is rewritten whenever alerts are added, and this many make a file of a few MB. */
#define LIMIT_OUTBOX_ALERTS 2000

/* An alert outlasts a night's outage. After a day it is no longer news, and it has held up the
 * others enough. */
#define LIMIT_OUTBOX_AGE DAY_MS

/* A chat answers within a second or two. */
#define LIMIT_POST_TIME_MS (10 * SECOND_MS)

/* The pause between attempts doubles up to this many microseconds, so that delivery resumes soon
 * after an outage. */
#define LIMIT_RETRY_PAUSE G_TIME_SPAN_MINUTE

/* A receiver that asks for a longer pause, perhaps by mistake, is tried again after this. */
#define LIMIT_RETRY_AFTER G_TIME_SPAN_HOUR

/* A command that posts keeps its user waiting, so it pauses no longer than this in all. */
#define LIMIT_COMMAND_PAUSES (30 * G_TIME_SPAN_SECOND)

/* A digest that takes more posts than this would bury a channel. */
#define LIMIT_DIGEST_POSTS 5
