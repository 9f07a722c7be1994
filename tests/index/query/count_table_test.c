/* The aggregates' hash table against a GHashTable. */
#include "index/query/support/count_table.h"
#include "tests/support/testing.h"

enum {
    BATCHES = 60,
    BATCH_KEYS_MAX = 2500,
    DIFFERENT_KEYS = 50000,
};

static uint32_t number_in_model(GHashTable *model, uint64_t key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(model, GSIZE_TO_POINTER(key))) - 1;
}

static void keys_are_numbered_in_order_of_first_sight(NO_STATE)
{
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) model = g_hash_table_new(NULL, NULL);
    g_auto(CountTable) table;
    count_table_init(&table, sizeof(uint32_t));
    for (int batch = 0; batch < BATCHES; batch++) {
        uint64_t keys[BATCH_KEYS_MAX];
        uint32_t numbers[BATCH_KEYS_MAX];
        size_t count = (size_t)(batch % 2 ? g_rand_int_range(random, 0, BATCH_KEYS_MAX) : batch);
        for (size_t i = 0; i < BATCH_KEYS_MAX; i++)
            keys[i] = (uint64_t)g_rand_int_range(random, 0, DIFFERENT_KEYS);
        count_table_find_integers(&table, keys, count, numbers);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(numbers[i], number_in_model(model, keys[i]));
        assert_true(count_table_add_integers(&table, keys, count, numbers, context));
        for (size_t i = 0; i < count; i++) {
            if (number_in_model(model, keys[i]) == COUNT_TABLE_ABSENT)
                g_hash_table_insert(model, GSIZE_TO_POINTER(keys[i]),
                                    GUINT_TO_POINTER(g_hash_table_size(model) + 1));
            assert_int_equal(numbers[i], number_in_model(model, keys[i]));
            assert_int_equal(count_table_find_integer(&table, keys[i]), numbers[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_numbered_in_order_of_first_sight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
