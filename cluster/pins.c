#include "cluster/pins.h"

#include "base/error.h"
#include "base/threads.h"
#include "cluster/limits.h"

void pin_name_write(PinName name, Buffer *request)
{
    bytes_put_key(request, name.reader);
    bytes_put_number(request, name.number);
}

PinName pin_name_read(ByteReader *request)
{
    PinName name = {.reader = bytes_take_key(request)};
    name.number = bytes_take_number(request, 0, INT64_MAX);
    return name;
}

struct HeldPins {
    pthread_mutex_t lock; /* guards `newest` and `numbers` */
    PinName newest;
    GHashTable *numbers;
};

HeldPins *held_pins_new(void)
{
    HeldPins *held = g_new(HeldPins, 1);
    *held = (HeldPins){PTHREAD_MUTEX_INITIALIZER, {random_key(), 0}, g_hash_table_new(NULL, NULL)};
    return held;
}

void held_pins_free(HeldPins *held)
{
    g_hash_table_unref(held->numbers);
    g_free(held);
}

PinName held_pins_add(HeldPins *held)
{
    LOCK_GUARD(&held->lock);
    g_hash_table_add(held->numbers, GSIZE_TO_POINTER(++held->newest.number));
    return held->newest;
}

void held_pins_remove(HeldPins *held, PinName name)
{
    LOCK_GUARD(&held->lock);
    g_hash_table_remove(held->numbers, GSIZE_TO_POINTER(name.number));
}

/* The newest name goes first. A request may be overtaken by one that makes a newer pin, and must
 * not drop that. */
void held_pins_write(HeldPins *held, Buffer *request)
{
    LOCK_GUARD(&held->lock);
    pin_name_write(held->newest, request);
    bytes_put_number(request, g_hash_table_size(held->numbers));
    GHashTableIter numbers;
    g_hash_table_iter_init(&numbers, held->numbers);
    for (void *number = NULL; g_hash_table_iter_next(&numbers, &number, NULL);)
        bytes_put_number(request, (int64_t)GPOINTER_TO_SIZE(number));
}

typedef struct {
    Pin pin;
    PinName name;
    uint64_t version;
    int64_t expires;
    bool is_borrowed; /* it stays listed until it is returned, even if it has been dropped */
} PinEntry;

struct ShardPins {
    pthread_mutex_t lock; /* guards the entries and `is_closed` */
    GPtrArray *entries;
    bool is_closed;
};

static void entry_free(void *data)
{
    PinEntry *entry = data;
    snapshot_unref(entry->pin.snapshot);
    g_free(entry);
}

ShardPins *shard_pins_new(void)
{
    ShardPins *pins = g_new(ShardPins, 1);
    *pins = (ShardPins){PTHREAD_MUTEX_INITIALIZER, g_ptr_array_new_with_free_func(entry_free), 0};
    return pins;
}

void shard_pins_free(ShardPins *pins)
{
    g_ptr_array_unref(pins->entries);
    g_free(pins);
}

static int64_t next_expiry(void)
{
    return g_get_monotonic_time() + CLUSTER_PIN_TIMEOUT * G_TIME_SPAN_MILLISECOND;
}

/* The caller holds the lock. */
static PinEntry *add_entry(ShardPins *pins, PinName name, uint64_t version, Snapshot *snapshot)
{
    PinEntry *entry = g_new(PinEntry, 1);
    *entry = (PinEntry){{snapshot_ref(snapshot), false}, name, version, next_expiry(), false};
    g_ptr_array_add(pins->entries, entry);
    return entry;
}

/* The caller holds the lock, and goes through the entries from the last. */
static void drop_entry(ShardPins *pins, guint index)
{
    PinEntry *entry = pins->entries->pdata[index];
    atomic_store(&entry->pin.dropped, true);
    if (!entry->is_borrowed)
        g_ptr_array_remove_index_fast(pins->entries, index);
}

void shard_pins_add(ShardPins *pins, PinName name, uint64_t version, Snapshot *snapshot)
{
    LOCK_GUARD(&pins->lock);
    if (name.number && !pins->is_closed)
        add_entry(pins, name, version, snapshot);
}

void shard_pins_renew(ShardPins *pins, ByteReader *request)
{
    PinName newest = pin_name_read(request);
    g_autoptr(GHashTable) held = g_hash_table_new(NULL, NULL);
    for (size_t left = bytes_take_length(request); left > 0; left--)
        g_hash_table_add(held, GSIZE_TO_POINTER(bytes_take_number(request, 1, INT64_MAX)));
    LOCK_GUARD(&pins->lock);
    for (guint i = pins->entries->len; !request->failed && i-- > 0;) {
        PinEntry *entry = pins->entries->pdata[i];
        if (entry->name.reader != newest.reader)
            continue;
        entry->expires = next_expiry();
        if (entry->name.number <= newest.number &&
            !g_hash_table_contains(held, GSIZE_TO_POINTER(entry->name.number)))
            drop_entry(pins, i);
    }
}

/* A command says nothing while it waits for a long query, so work in progress does not expire. */
void shard_pins_expire(ShardPins *pins, int64_t now)
{
    LOCK_GUARD(&pins->lock);
    for (guint i = pins->entries->len; i-- > 0;) {
        const PinEntry *entry = pins->entries->pdata[i];
        if (entry->expires < now && !entry->is_borrowed)
            drop_entry(pins, i);
    }
}

void shard_pins_close(ShardPins *pins)
{
    LOCK_GUARD(&pins->lock);
    pins->is_closed = true;
    for (guint i = pins->entries->len; i-- > 0;)
        drop_entry(pins, i);
}

Pin *shard_pins_borrow(ShardPins *pins, PinName name, uint64_t version, GError **error)
{
    LOCK_GUARD(&pins->lock);
    for (guint i = 0; i < pins->entries->len && !pins->is_closed; i++) {
        const PinEntry *found = pins->entries->pdata[i];
        if (found->version != version)
            continue;
        PinEntry *entry = add_entry(pins, name, version, found->pin.snapshot);
        entry->is_borrowed = true;
        return &entry->pin;
    }
    g_set_error(error, TIDINGS_ERROR, ERROR_FENCED, "its node has let go of the stories asked for");
    return NULL;
}

/* The reader's next step may follow, so its pin of that version lasts for another timeout. */
void shard_pins_return(ShardPins *pins, Pin *pin)
{
    PinEntry *borrowed = (PinEntry *)pin;
    LOCK_GUARD(&pins->lock);
    bool was_pinned = false;
    for (guint i = 0; i < pins->entries->len; i++) {
        PinEntry *entry = pins->entries->pdata[i];
        if (entry->name.reader != borrowed->name.reader || entry->version != borrowed->version)
            continue;
        entry->expires = next_expiry();
        was_pinned |= entry != borrowed;
    }
    borrowed->is_borrowed = false;
    if (was_pinned || atomic_load(&pin->dropped))
        g_ptr_array_remove_fast(pins->entries, borrowed);
}
