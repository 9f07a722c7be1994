/* The topics that `run` reads, each with its own way of reading records. */
#pragma once

#include "api/command/arguments.h"
#include "consumer/kafka/consumer.h"

/* --topic and --topic-option. */
extern const Parameter topic_parameters[];

/* Returns a new array of KafkaTopic, perhaps empty, which owns their names and input formats. Each
 * format comes from the input_parameters of `arguments`, overridden by the topic's own
 * --topic-option values. Fails with ERROR_USAGE. */
GArray *topics_from(const Arguments *arguments, GError **error);

/* The corpus of the topics, which is the same for all of them. With no topics it is stories. */
Corpus topics_corpus(const GArray *topics);
