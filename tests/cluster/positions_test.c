/* Random replays are interrupted and pruned, beside a model of what each shard really holds. */
#include "cluster/positions.h"
#include "index/store/store.h"
#include "tests/support/testing.h"

#define KEY "archive:a"

enum {
    SHARDS = 3,
    FILES = 2,      /* different files, which take the same name in turn */
    FILE_SPAN = 50, /* a position is the file's number times this, plus the deliveries read */
    DELIVERIES = 6, /* at most, before a replay is interrupted */
    RUNS = 2000,
    REPLAYS = 6,
    SEED = 11,
};

typedef struct {
    GRand *random;
    json_t *shards;
    int held[SHARDS][FILES]; /* how many deliveries from the start of each file a shard has */
} Model;

static bool one_in(const Model *model, int chances)
{
    return g_rand_int_range(model->random, 0, chances) == 0;
}

static void prune(Model *model, int shard)
{
    json_object_del(json_array_get(model->shards, shard), KEY);
    memset(model->held[shard], 0, sizeof model->held[shard]);
}

static void deliver_to(Model *model, int shard, json_t *reached, const json_t *agreed)
{
    json_t *stored = json_array_get(model->shards, shard);
    json_auto_t *histories = positions_to_histories(reached, agreed);
    positions_drop_broken(histories, stored);
    json_object_update(stored, histories);
    int position = (int)json_integer_value(json_object_get(reached, KEY));
    int *held = &model->held[shard][position / FILE_SPAN];
    *held += *held == position % FILE_SPAN - 1;
}

/* Returns how many deliveries of `file` a replay would skip, and checks that all are held. */
static int resume_point(const Model *model, const json_t *agreed, int file)
{
    int position = (int)json_integer_value(json_object_get(agreed, KEY));
    int skipped = position / FILE_SPAN == file ? position % FILE_SPAN : 0;
    for (int shard = 0; shard < SHARDS; shard++)
        assert_true(skipped <= model->held[shard][file]);
    return skipped;
}

/* Ends with a delivery that reaches only some shards. Returns how many are then known to be whole.
 */
static int replay(Model *model, int file, bool with_prunes)
{
    json_auto_t *agreed = positions_agreed(model->shards);
    int done = resume_point(model, agreed, file);
    for (int left = g_rand_int_range(model->random, 0, DELIVERIES);; left--, done++) {
        json_auto_t *reached = json_pack("{si}", KEY, file * FILE_SPAN + done + 1);
        for (int shard = 0; shard < SHARDS; shard++) {
            if (left || one_in(model, 2))
                deliver_to(model, shard, reached, agreed);
            if (with_prunes && one_in(model, 20))
                prune(model, shard);
        }
        if (!left)
            return done;
        positions_apply(agreed, reached);
    }
}

static void run_model(bool disturbed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int run = 0; run < RUNS; run++) {
        json_auto_t *shards = json_pack("[{}{}{}]");
        Model model = {.random = random, .shards = shards};
        for (int i = 0; i < REPLAYS; i++) {
            int file = disturbed && one_in(&model, 4);
            int done = replay(&model, file, disturbed);
            json_auto_t *agreed = positions_agreed(shards);
            int skipped = resume_point(&model, agreed, file);
            assert_true(disturbed || skipped >= done);
        }
    }
}

static void an_interruption_repeats_at_most_one_delivery(G_GNUC_UNUSED void **state)
{
    run_model(false);
}

static void prunes_and_other_files_never_make_a_replay_skip_records(G_GNUC_UNUSED void **state)
{
    run_model(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interruption_repeats_at_most_one_delivery),
        cmocka_unit_test(prunes_and_other_files_never_make_a_replay_skip_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
