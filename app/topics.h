/* The topics that `run` reads, each with its own way of reading records. */
#pragma once

#include "api/command/arguments.h"
#include "consumer/kafka/consumer.h"

/* --topic and --topic-option. */
extern const Parameter topic_parameters[];

/* A new array of KafkaTopic, perhaps empty, which owns their names and feeds. Each feed has the
 * input_parameters of `arguments`, and over those its topic's options. Fails with ERROR_USAGE. */
GArray *topics_from(const Arguments *arguments, GError **error);

/* Whether they hold n-grams, which all or none do. */
Corpus topics_corpus(const GArray *topics);
