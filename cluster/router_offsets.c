#include "cluster/router_offsets.h"

#include "base/error.h"
#include "cluster/limits.h"
#include "index/store/side_file.h"

#define OFFSETS_FILE "offsets"

/* An offset without metadata stands for a cursor that needs an anchor, because that is how the
 * first release committed all offsets. */
void router_offsets_add(KafkaPartitionList *offsets, const KafkaCursor *cursor)
{
    rd_kafka_topic_partition_t *entry =
        rd_kafka_topic_partition_list_add(offsets, cursor->topic, cursor->partition);
    entry->offset = cursor->next;
    if (cursor->needs_anchor)
        return;
    json_auto_t *position = kafka_cursor_to_json(cursor);
    entry->metadata = json_dumps(position, JSON_COMPACT); /* The list frees it. */
    entry->metadata_size = strlen(entry->metadata);
}

bool router_offsets_fetch(KafkaConnection *connection, KafkaPartitionList *offsets, GError **error)
{
    if (!offsets->cnt)
        return true;
    rd_kafka_resp_err_t code =
        rd_kafka_committed(kafka_connection_handle(connection), offsets, CLUSTER_OFFSETS_TIMEOUT);
    for (int i = 0; !code && i < offsets->cnt; i++)
        code = offsets->elems[i].err;
    bool refused = code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
                   code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
    return !code || FAIL(error, refused ? ERROR_FAILED : ERROR_UNAVAILABLE,
                         "cannot read the routers' offsets from Kafka: %s", rd_kafka_err2str(code));
}

KafkaCursor router_offsets_cursor(const rd_kafka_topic_partition_t *entry)
{
    bool committed = entry->offset >= 0;
    json_auto_t *position = committed && entry->metadata
                                ? json_loadb(entry->metadata, entry->metadata_size, 0, NULL)
                                : NULL;
    KafkaCursor cursor = kafka_cursor_from_json(entry->topic, entry->partition, position);
    cursor.next = committed ? entry->offset : KAFKA_NO_OFFSET;
    cursor.needs_anchor = committed && !position;
    return cursor;
}

json_t *router_offsets_load_copy(const char *directory, const char *name)
{
    g_autoptr(GBytes) bytes = side_file_read(directory, OFFSETS_FILE, NULL);
    json_auto_t *copy =
        bytes ? json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL) : NULL;
    json_t *positions = json_object_get(copy, name);
    return json_is_object(positions) ? json_incref(positions) : json_object();
}

/* No lock is taken, since a frozen node would hold it for ever. If two nodes write at once, either
 * copy is recent enough. */
bool router_offsets_save_copy(const char *directory, const char *name,
                              const KafkaPartitionList *offsets, GError **error)
{
    json_auto_t *before = router_offsets_load_copy(directory, name);
    json_auto_t *positions = json_copy(before);
    for (int i = 0; i < offsets->cnt; i++) {
        KafkaCursor cursor = router_offsets_cursor(&offsets->elems[i]);
        if (cursor.next != KAFKA_NO_OFFSET)
            kafka_cursor_save(&cursor, positions);
    }
    if (json_equal(before, positions))
        return true;
    json_auto_t *copy = json_pack("{sO}", name, positions);
    g_autofree char *text = json_dumps(copy, JSON_COMPACT);
    return side_file_write(directory, OFFSETS_FILE, slice_of(text), error);
}
