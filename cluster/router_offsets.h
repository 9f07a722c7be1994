/* The routers' cursors in the users' topics. They are the committed offsets of the routers' group,
 * with each cursor's anchor as the offset's metadata, so they pass from node to node.
 *
 * Kafka drops a group's offsets when their topic is deleted, and after a week without members. A
 * partition is then read from its start. To notice a recreated topic or a gap even then, nodes keep
 * a recent copy of the cursors in DATA/state/offsets. */
#pragma once

#include "consumer/kafka/connection.h"
#include "consumer/kafka/cursor.h"

/* Adds a cursor to a list of offsets that will be committed. */
void router_offsets_add(KafkaPartitionList *offsets, const KafkaCursor *cursor);

/* Fills in the offsets that the connection's group has committed for the list's partitions. Fails
 * with ERROR_UNAVAILABLE if they do not come in time, as when a transaction is still deciding them.
 */
bool router_offsets_fetch(KafkaConnection *connection, KafkaPartitionList *offsets, GError **error);

/* Returns the cursor in one entry of such a list. It has no offset if the group has none. */
KafkaCursor router_offsets_cursor(const rd_kafka_topic_partition_t *entry);

/* Returns the copy as a new object for kafka_cursor_load. It is empty if there is no copy for the
 * cluster of this name. */
json_t *router_offsets_load_copy(const char *directory, const char *name);

/* Brings the copy up to date with a fetched list, and keeps the entries that the list lacks. */
bool router_offsets_save_copy(const char *directory, const char *name,
                              const KafkaPartitionList *offsets, GError **error);
