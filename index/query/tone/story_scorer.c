#include "index/query/tone/story_scorer.h"

#include "index/segment/story.h"
#include "index/text/sentences.h"

struct StoryScorer {
    SentenceScorer *sentences;

    /* The open story. */
    Buffer forms; /* uint32_t */
    Buffer ends;  /* uint32_t: the piece past each sentence */
    ToneStory story;
    StoryTone kept;
    uint32_t last_scored; /* the sentence that `sentences` has read, or UINT32_MAX */
};

StoryScorer *story_scorer_new(const ToneModel *model)
{
    StoryScorer *scorer = g_new0(StoryScorer, 1);
    scorer->sentences = sentence_scorer_new(model);
    return scorer;
}

void story_scorer_free(StoryScorer *scorer)
{
    sentence_scorer_free(scorer->sentences);
    buffer_clear(&scorer->forms);
    buffer_clear(&scorer->ends);
    g_free(scorer);
}

uint32_t story_scorer_open(StoryScorer *scorer, const Segment *segment, uint32_t story)
{
    FormTable table = segment_forms(segment);
    StoryCodes codes = story_codes(segment, story);
    uint32_t stoppers = segment_info(segment)->stoppers;
    scorer->forms.length = scorer->ends.length = 0;
    size_t title_count = codes_decode(stoppers, table.count, codes.title, &scorer->forms);
    size_t count = title_count + codes_decode(stoppers, table.count, codes.body, &scorer->forms);
    const uint32_t *forms = BUFFER_ITEMS(&scorer->forms, uint32_t);
    sentences_find(table.flags, forms, 0, title_count, &scorer->ends);
    sentences_find(table.flags, forms, title_count, count, &scorer->ends);
    scorer->story = (ToneStory){forms, title_count, count};
    scorer->kept = story_kept_tone(segment, story);
    scorer->last_scored = UINT32_MAX;
    sentence_scorer_use_segment(scorer->sentences, segment);
    return (uint32_t)BUFFER_COUNT(&scorer->ends, uint32_t);
}

int story_scorer_score(StoryScorer *scorer, uint32_t sentence, const ToneSpan *targets,
                       size_t target_count)
{
    /* Only a damaged segment gives a match in a sentence that the story lacks. */
    if (sentence >= BUFFER_COUNT(&scorer->ends, uint32_t))
        return TONE_UNKNOWN;
    const uint32_t *ends = BUFFER_ITEMS(&scorer->ends, uint32_t);
    ToneSpan span = {sentence ? ends[sentence - 1] : 0, ends[sentence]};
    if (sentence < scorer->kept.count && scorer->kept.scores[sentence] != TONE_UNKNOWN &&
        !sentence_scorer_has_entry(scorer->sentences, &scorer->story, span))
        return scorer->kept.scores[sentence];
    if (sentence == scorer->last_scored)
        return sentence_scorer_score_again(scorer->sentences, &scorer->story, targets,
                                           target_count);
    scorer->last_scored = sentence;
    return sentence_scorer_score(scorer->sentences, &scorer->story, span, targets, target_count);
}

void sentence_sum_add(SentenceSum *sum, uint32_t sentence, int score)
{
    if (score == TONE_UNKNOWN)
        return;
    if (sum->count == 0 || score < sum->lowest.tone)
        sum->lowest = (StoryScore){score, sentence};
    if (sum->count == 0 || score > sum->highest.tone)
        sum->highest = (StoryScore){score, sentence};
    sum->sum += score;
    sum->count++;
}

StoryScore sentence_sum_finish(const SentenceSum *sum)
{
    int tone = tone_mean_score(sum->sum, sum->count);
    return (StoryScore){tone, tone < 0 ? sum->lowest.sentence : sum->highest.sentence};
}
