#include "consumer/kafka/inlet.h"

#include "consumer/kafka/batch.h"

struct KafkaInlet {
    Window *window;
    WindowTally *tally;
    WindowTicket ticket;
    GPtrArray *partitions;
    GHashTable *by_name;    /* KafkaCursor to the KafkaPartition that holds it */
    KafkaPartition *recent; /* messages come in runs from one partition */
    GPtrArray *moved;
    KafkaBatch *batch;
};

int64_t kafka_partition_lag(const KafkaPartition *partition)
{
    if (partition->cursor.next == KAFKA_NO_OFFSET)
        return 0;
    return MAX(partition->end - partition->cursor.next, 0);
}

static guint name_hash(const void *key)
{
    const KafkaCursor *cursor = key;
    return g_str_hash(cursor->topic) + (guint)cursor->partition;
}

static gboolean name_equal(const void *left, const void *right)
{
    const KafkaCursor *a = left;
    const KafkaCursor *b = right;
    return a->partition == b->partition && g_str_equal(a->topic, b->topic);
}

static void partition_free(void *data)
{
    KafkaPartition *partition = data;
    g_clear_error(&partition->trouble);
    g_free(partition);
}

KafkaInlet *kafka_inlet_new(Window *window)
{
    KafkaInlet *inlet = g_new0(KafkaInlet, 1);
    inlet->window = window;
    inlet->tally = window_tally_new();
    inlet->partitions = g_ptr_array_new_with_free_func(partition_free);
    inlet->by_name = g_hash_table_new(name_hash, name_equal);
    inlet->moved = g_ptr_array_new();
    inlet->batch = kafka_batch_new();
    return inlet;
}

void kafka_inlet_free(KafkaInlet *inlet)
{
    kafka_batch_free(inlet->batch);
    g_ptr_array_unref(inlet->moved);
    g_hash_table_unref(inlet->by_name);
    g_ptr_array_unref(inlet->partitions);
    window_tally_unref(inlet->tally);
    g_free(inlet);
}

const GPtrArray *kafka_inlet_partitions(const KafkaInlet *inlet)
{
    return inlet->partitions;
}

KafkaPartition *kafka_inlet_find(KafkaInlet *inlet, const char *topic, int32_t partition)
{
    KafkaCursor name = {.topic = topic, .partition = partition};
    if (!inlet->recent || !name_equal(&inlet->recent->cursor, &name))
        inlet->recent = g_hash_table_lookup(inlet->by_name, &name);
    return inlet->recent;
}

KafkaPartition *kafka_inlet_add(KafkaInlet *inlet, KafkaCursor cursor, InputFormat *input_format)
{
    KafkaPartition *partition = g_new(KafkaPartition, 1);
    *partition =
        (KafkaPartition){cursor, input_format, .end = KAFKA_NO_OFFSET, .goal = KAFKA_NO_OFFSET};
    g_ptr_array_add(inlet->partitions, partition);
    g_hash_table_insert(inlet->by_name, &partition->cursor, partition);
    return partition;
}

void kafka_inlet_note_move(KafkaInlet *inlet, KafkaPartition *partition)
{
    if (!partition->moved)
        g_ptr_array_add(inlet->moved, partition);
    partition->moved = true;
}

bool kafka_inlet_take(KafkaInlet *inlet, KafkaPartition *partition,
                      const rd_kafka_message_t *message)
{
    KafkaCursor *cursor = &partition->cursor;
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        partition->exhausted = true;
        /* Transactions and compaction leave offsets that are never delivered. */
        if (message->offset > cursor->next) {
            cursor->next = message->offset;
            kafka_inlet_note_move(inlet, partition);
        }
        return false;
    }
    if (!kafka_cursor_advance(cursor, message))
        return false;
    partition->exhausted = false;
    kafka_batch_add(inlet->batch, partition->input_format, cursor->topic, message);
    kafka_inlet_note_move(inlet, partition);
    return true;
}

bool kafka_inlet_is_pending(const KafkaInlet *inlet)
{
    return inlet->moved->len > 0;
}

bool kafka_inlet_is_full(const KafkaInlet *inlet)
{
    return kafka_batch_is_full(inlet->batch);
}

WindowAnswer kafka_inlet_submit(KafkaInlet *inlet, bool live, int64_t timeout, GError **error)
{
    if (!kafka_inlet_is_pending(inlet))
        return WINDOW_ACCEPTED;
    WindowBatch batch = kafka_batch_for_window(inlet->batch);
    batch.live = live;
    batch.tally = inlet->tally;
    batch.positions = json_object();
    KafkaPartition **moved = (KafkaPartition **)inlet->moved->pdata;
    for (size_t i = 0; i < inlet->moved->len; i++)
        kafka_cursor_save(&moved[i]->cursor, batch.positions);

    WindowTicket ticket = 0;
    WindowAnswer answer = window_submit(inlet->window, &batch, timeout, &ticket, error);
    if (answer != WINDOW_ACCEPTED) {
        json_decref(batch.positions);
        return answer;
    }
    for (size_t i = 0; i < inlet->moved->len; i++)
        moved[i]->moved = false;
    g_ptr_array_set_size(inlet->moved, 0);
    inlet->batch = kafka_batch_new();
    inlet->ticket = ticket;
    return answer;
}

WindowTicket kafka_inlet_ticket(const KafkaInlet *inlet)
{
    return inlet->ticket;
}

WindowCounts kafka_inlet_counts(const KafkaInlet *inlet)
{
    return window_tally_read(inlet->tally);
}
