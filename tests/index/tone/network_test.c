#include "index/tone/dense.h"
#include "index/tone/tone.h"
#include "tests/support/testing.h"

enum {
    ROWS_MAX = 9,
    VECTORS_MAX = 3,
    WEIGHT_MAX = 64,
    BIAS_MAX = 1 << 22,
    ROUNDS = 60,
};

typedef DENSE_LAYER(VECTORS_MAX) Layer;

/* Half of the values are at one end of their range, where sums would overflow if they could. */
static int random_or_extreme(GRand *random, int low, int high, int extreme)
{
    return g_rand_boolean(random) ? extreme : g_rand_int_range(random, low, high + 1);
}

static void fill_layer(GRand *random, Layer *layer)
{
    for (size_t out = 0; out < TONE_WIDTH; out++) {
        int extreme = out % 2 ? WEIGHT_MAX : -WEIGHT_MAX;
        layer->biases[out] = g_rand_int_range(random, -BIAS_MAX, BIAS_MAX);
        for (size_t in = 0; in < (size_t)VECTORS_MAX * TONE_WIDTH; in++)
            layer->weights[in / DENSE_GROUP][out][in % DENSE_GROUP] =
                (int8_t)random_or_extreme(random, -WEIGHT_MAX, WEIGHT_MAX, extreme);
    }
}

static int naive_output(Dense layer, const uint8_t *row, size_t out)
{
    int64_t sum = layer.biases[out];
    for (size_t in = 0; in < layer.groups * DENSE_GROUP; in++)
        sum += (int64_t)row[in] * layer.weights[in / DENSE_GROUP][out][in % DENSE_GROUP];
    return (int)CLAMP(sum >> DENSE_SHIFT, INT16_MIN, INT16_MAX);
}

static void check_product(DenseProduct *product)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree Layer *layer = g_new(Layer, 1);
    uint8_t bytes[(ROWS_MAX + DENSE_TILE) * VECTORS_MAX * TONE_WIDTH];
    DenseOutput outputs[ROWS_MAX + DENSE_TILE];
    for (size_t round = 0; round < ROUNDS; round++) {
        fill_layer(random, layer);
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)random_or_extreme(random, 0, UINT8_MAX, UINT8_MAX);
        Dense dense = DENSE_OF(*(const Layer *)layer);
        dense.groups = (1 + round % VECTORS_MAX) * TONE_WIDTH / DENSE_GROUP;
        DenseInput input = {bytes, TONE_WIDTH * (1 + round % 2),
                            (size_t)g_rand_int_range(random, 1, ROWS_MAX + 1)};
        product(dense, input, outputs);
        for (size_t row = 0; row < input.count; row++)
            for (size_t out = 0; out < TONE_WIDTH; out++)
                assert_int_equal(outputs[row].values[out],
                                 naive_output(dense, bytes + row * input.stride, out));
    }
}

static void every_version_of_the_product_is_exact(NO_STATE)
{
    check_product(dense_product_plain);
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        check_product(dense_product_avx2);
    if (vector_uses_512 && __builtin_cpu_supports("avx512vnni"))
        check_product(dense_product_512);
#endif
}

/* Each line has a score, a target or nothing, and a sentence. training/student.py writes the scores
 * with the weights. */
static void check_scores(const char *path)
{
    g_autofree char *contents = NULL;
    assert_true(g_file_get_contents(path, &contents, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(contents), "\n", -1);
    assert_non_null(lines[0]);
    g_autoptr(ToneModel) model = tone_model_new(NULL, NULL);
    g_autoptr(SentenceScorer) scorer = sentence_scorer_new(model);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "\t", 3);
        Slice target = {strstr(cells[2], cells[1]), strlen(cells[1])};
        int score =
            sentence_scorer_score_text(scorer, slice_of(cells[2]), &target, target.length > 0);
        if (score != g_ascii_strtoll(cells[0], NULL, 10))
            fail_msg("%d for %s", score, *line);
    }
}

static void scores_equal_those_of_the_model_in_python(NO_STATE)
{
    check_scores(TESTS_DIRECTORY "/index/tone/english_scores.tsv");
    check_scores(TESTS_DIRECTORY "/index/tone/chinese_scores.tsv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_of_the_product_is_exact),
        cmocka_unit_test(scores_equal_those_of_the_model_in_python),
    };
    return run_with_and_without_512(tests);
}
