/* Scores single sentences with the linear model, which gives every target the same score. */
#include "index/segment/story.h"
#include "index/text/analyser.h"
#include "index/tone/model.h"
#include "index/tone/terms.h"

struct SentenceScorer {
    const ToneModel *model;
    FormTable table;
    Vocabulary *vocabulary;
    ToneScorer *linear;
};

SentenceScorer *sentence_scorer_new(const ToneModel *model)
{
    SentenceScorer *scorer = g_new0(SentenceScorer, 1);
    scorer->model = model;
    scorer->vocabulary = vocabulary_new();
    scorer->linear = tone_scorer_new(model, scorer->vocabulary);
    return scorer;
}

void sentence_scorer_free(SentenceScorer *scorer)
{
    if (!scorer)
        return;
    tone_scorer_free(scorer->linear);
    vocabulary_free(scorer->vocabulary);
    g_free(scorer);
}

void sentence_scorer_use_segment(SentenceScorer *scorer, const Segment *segment)
{
    scorer->table = segment_forms(segment);
}

static int score_forms(SentenceScorer *scorer, const uint32_t *forms, size_t count)
{
    g_auto(Buffer) scores = {0};
    tone_scorer_score(scorer->linear, forms, count, 0, &scores);
    return scores.length ? BUFFER_ITEMS(&scores, int8_t)[0] : TONE_UNKNOWN;
}

int sentence_scorer_score(SentenceScorer *scorer, const ToneStory *story, ToneSpan sentence,
                          G_GNUC_UNUSED const ToneSpan *targets, G_GNUC_UNUSED size_t target_count)
{
    g_auto(Buffer) forms = {0};
    g_autoptr(GString) term = g_string_new(NULL);
    for (size_t i = sentence.begin; i < sentence.end; i++) {
        Slice spelling = form_spelling(&scorer->table, story->forms[i]);
        uint8_t flags = form_flags(&scorer->table, story->forms[i]);
        g_string_truncate(term, 0);
        if (flags & FORM_TOKEN)
            analyser_fold(spelling, term);
        Slice folded = {term->str, term->len};
        BUFFER_PUSH(&forms, uint32_t,
                    vocabulary_adopt(scorer->vocabulary, spelling, flags, folded));
    }
    return score_forms(scorer, BUFFER_ITEMS(&forms, uint32_t), BUFFER_COUNT(&forms, uint32_t));
}

int sentence_scorer_score_text(SentenceScorer *scorer, Slice text, const Slice *targets,
                               size_t target_count)
{
    g_auto(Buffer) forms = {0};
    g_auto(Buffer) ends = {0};
    tone_read_text(scorer->vocabulary, text, &forms, &ends);
    g_autoptr(GArray) pieces = analyser_split(text);
    int64_t sum = 0;
    int64_t count = 0;
    for (size_t i = 0, begin = 0; i < BUFFER_COUNT(&ends, uint32_t); i++) {
        size_t end = BUFFER_ITEMS(&ends, uint32_t)[i];
        const char *first = g_array_index(pieces, Slice, begin).data;
        Slice last = g_array_index(pieces, Slice, end - 1);
        bool is_wanted = target_count == 0;
        for (size_t j = 0; j < target_count; j++)
            is_wanted |= targets[j].data < last.data + last.length &&
                         targets[j].data + targets[j].length > first;
        int score = score_forms(scorer, BUFFER_ITEMS(&forms, uint32_t) + begin, end - begin);
        if (is_wanted && score != TONE_UNKNOWN) {
            sum += score;
            count++;
        }
        begin = end;
    }
    return tone_mean_score(sum, count);
}

bool sentence_scorer_has_entry(SentenceScorer *scorer, const ToneStory *story, ToneSpan sentence)
{
    if (!scorer->model->own_slots)
        return false;
    g_autoptr(ToneModel) built_in = tone_model_new(NULL, NULL);
    g_autoptr(SentenceScorer) other = sentence_scorer_new(built_in);
    other->table = scorer->table;
    return sentence_scorer_score(scorer, story, sentence, NULL, 0) !=
           sentence_scorer_score(other, story, sentence, NULL, 0);
}
