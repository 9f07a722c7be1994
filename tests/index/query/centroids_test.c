/* What the clustering of storylines knows about a cluster. */
#include "index/query/storylines/centroids.h"
#include "tests/support/testing.h"

enum {
    DOCUMENTS = 6
};

/* The rate of one cluster whose documents have these times, in hours. */
static int rate_of(const int hours[DOCUMENTS])
{
    StoryDocument items[DOCUMENTS];
    Weighted term = {0, 1};
    for (size_t i = 0; i < DOCUMENTS; i++)
        items[i] = (StoryDocument){.vector = {&term, 1}, .time = hours[i] * HOUR_MS};
    Documents documents = {.items = items, .count = DOCUMENTS, .term_count = 1};
    g_auto(Arena) arena = {0};
    g_autoptr(QueryContext) context = query_context_new();
    Clusters clusters;
    clusters_init(&clusters, &documents, &arena);
    memset(clusters.cluster_of, 0, DOCUMENTS * sizeof *clusters.cluster_of);
    clusters_update(&clusters, NULL, context);
    int rate = (int)clusters.centroids[clusters.cluster_of[0]].rate;
    clusters_clear(&clusters);
    return rate;
}

static void reports_on_other_days_do_not_hide_a_burst(NO_STATE)
{
    assert_int_equal(rate_of((int[]){0, 1, 2, 3, 4, 24}), 6);
    assert_int_equal(rate_of((int[]){0, 70, 71, 72, 73, 140}), 4);
    assert_int_equal(rate_of((int[]){0, 25, 50, 75, 100, 125}), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_on_other_days_do_not_hide_a_burst),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
