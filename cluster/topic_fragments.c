#include "cluster/topic_fragments.h"

#include "cluster/limits.h"

#define FRAGMENT_HEADER "fragment"

typedef struct {
    uint64_t id;
    uint32_t index;
    uint32_t count;
} FragmentHeader;

typedef struct {
    uint64_t id;
    int64_t first_offset;
    uint32_t fragments; /* how many have come */
    Buffer bytes;
} IncompleteBatch;

static uint64_t random_id(void)
{
    return (uint64_t)g_random_int() << 32 | g_random_int();
}

rd_kafka_resp_err_t fragments_produce(rd_kafka_t *producer, const char *topic, int32_t partition,
                                      Slice batch)
{
    FragmentHeader header = {
        .id = random_id(),
        .count = (uint32_t)((batch.length + SHARD_FRAGMENT_BYTES - 1) / SHARD_FRAGMENT_BYTES),
    };
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    for (; !code && header.index < header.count; header.index++) {
        Slice part = {0};
        slice_take(&batch, MIN(batch.length, SHARD_FRAGMENT_BYTES), &part);
        rd_kafka_headers_t *headers = rd_kafka_headers_new(1);
        if (header.count > 1)
            rd_kafka_header_add(headers, FRAGMENT_HEADER, -1, &header, sizeof header);
        code = rd_kafka_producev(producer, RD_KAFKA_V_TOPIC(topic), RD_KAFKA_V_PARTITION(partition),
                                 RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                                 RD_KAFKA_V_VALUE((void *)part.data, part.length),
                                 RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_END);
        if (code)
            rd_kafka_headers_destroy(headers);
    }
    return code;
}

static void incomplete_batch_free(void *data)
{
    IncompleteBatch *batch = data;
    buffer_clear(&batch->bytes);
    g_free(batch);
}

void fragment_joiner_clear(FragmentJoiner *joiner)
{
    g_slist_free_full(joiner->incomplete, incomplete_batch_free);
    buffer_clear(&joiner->joined);
    *joiner = (FragmentJoiner){0};
}

/* Returns false if the message is not a fragment. */
static bool read_header(const rd_kafka_message_t *message, FragmentHeader *header)
{
    rd_kafka_headers_t *headers = NULL;
    const void *value = NULL;
    size_t size = 0;
    if (rd_kafka_message_headers(message, &headers) ||
        rd_kafka_header_get_last(headers, FRAGMENT_HEADER, &value, &size) || size != sizeof *header)
        return false;
    memcpy(header, value, size);
    return true;
}

static IncompleteBatch *find_or_begin(FragmentJoiner *joiner, const FragmentHeader *header,
                                      int64_t offset)
{
    for (GSList *each = joiner->incomplete; each; each = each->next) {
        if (((IncompleteBatch *)each->data)->id == header->id)
            return each->data;
    }
    if (header->index > 0)
        return NULL;
    IncompleteBatch *batch = g_new(IncompleteBatch, 1);
    *batch = (IncompleteBatch){.id = header->id, .first_offset = offset};
    joiner->incomplete = g_slist_append(joiner->incomplete, batch);
    return batch;
}

bool fragment_joiner_take(FragmentJoiner *joiner, const rd_kafka_message_t *message, Slice *batch)
{
    buffer_clear(&joiner->joined);
    *batch = (Slice){message->payload, message->len};
    FragmentHeader header;
    if (!read_header(message, &header))
        return true;
    IncompleteBatch *incomplete = find_or_begin(joiner, &header, message->offset);
    if (!incomplete)
        return false;
    buffer_append(&incomplete->bytes, message->payload, message->len);
    incomplete->fragments++;
    if (header.index + 1 < header.count)
        return false;
    /* A fragment can be missing only where retention made a gap, which the tracker reports. */
    bool whole = incomplete->fragments == header.count;
    joiner->joined = incomplete->bytes;
    joiner->incomplete = g_slist_remove(joiner->incomplete, incomplete);
    g_free(incomplete);
    *batch = (Slice){joiner->joined.data, joiner->joined.length};
    return whole;
}

int64_t fragment_joiner_resume_offset(const FragmentJoiner *joiner, int64_t next)
{
    return joiner->incomplete ? ((IncompleteBatch *)joiner->incomplete->data)->first_offset : next;
}
