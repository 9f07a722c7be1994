/* Averages the scores of several sentences, and labels a tone. */
#include "index/tone/tone.h"

#include <math.h>

double tone_mean(const int8_t *scores, size_t count)
{
    int64_t sum = 0;
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_known = scores[i] != TONE_UNKNOWN;
        sum += is_known ? scores[i] : 0;
        known += is_known;
    }
    return known ? (double)sum / (double)known / TONE_SCALE : NAN;
}

double tone_of_text(const ToneModel *model, Slice text)
{
    g_autoptr(Vocabulary) vocabulary = vocabulary_new();
    g_auto(Buffer) forms = {0};
    g_auto(Buffer) scores = {0};
    vocabulary_read(vocabulary, text, text.length, &forms);
    g_autoptr(ToneScorer) scorer = tone_scorer_new(model, vocabulary);
    tone_scorer_score(scorer, BUFFER_ITEMS(&forms, uint32_t), 0, BUFFER_COUNT(&forms, uint32_t),
                      &scores);
    return tone_mean(BUFFER_ITEMS(&scores, int8_t), scores.length);
}

const char *tone_label(double tone)
{
    if (isnan(tone))
        return NULL;
    if (fabs(tone) <= (double)TONE_NEUTRAL_MAX / TONE_SCALE)
        return "neu";
    return tone < 0 ? "neg" : "pos";
}
