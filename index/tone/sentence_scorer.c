/* Joins the steps that model.h lists. */
#include "index/text/analyser.h"
#include "index/tone/language.h"
#include "index/tone/network.h"
#include "index/tone/outlet.h"
#include "index/tone/piece_cache.h"
#include "index/tone/plain_text.h"

struct SentenceScorer {
    const ToneModel *model;
    PieceCache *cache;
    Network *network;
    Piece pieces[LIMIT_TONE_PIECES]; /* those of the sentence */
    Piece others[LIMIT_TONE_PIECES]; /* those of the title or of the story's opening */

    /* What is known of the sentence that was last scored, whatever its targets. */
    ToneSpan sentence; /* without an outlet's name that begins in another sentence */
    Language language;
    bool uses_network;
    bool has_score;
    ToneTokens tokens;
    size_t origin;         /* the piece at which `tokens` begin */
    bool network_has_read; /* the network was last run on `tokens` */
};

SentenceScorer *sentence_scorer_new(const ToneModel *model)
{
    SentenceScorer *scorer = g_new(SentenceScorer, 1);
    scorer->model = model;
    scorer->cache = piece_cache_new(model);
    scorer->network = network_new();
    return scorer;
}

void sentence_scorer_free(SentenceScorer *scorer)
{
    if (!scorer)
        return;
    piece_cache_free(scorer->cache);
    network_free(scorer->network);
    g_free(scorer);
}

void sentence_scorer_use_segment(SentenceScorer *scorer, const Segment *segment)
{
    piece_cache_use_segment(scorer->cache, segment);
}

/* Looks up a part of the story, or its first LIMIT_TONE_PIECES pieces. */
static Pieces look_up(SentenceScorer *scorer, const ToneStory *story, size_t begin, size_t end,
                      Piece *pieces)
{
    size_t count = MIN(end - begin, LIMIT_TONE_PIECES);
    piece_cache_look_up(scorer->cache, story->forms + begin, count, pieces);
    return (Pieces){pieces, count};
}

/* Where the title ends without the name of its outlet. */
static size_t title_end(SentenceScorer *scorer, const ToneStory *story)
{
    size_t begin = story->title_count - MIN(story->title_count, TONE_OPENING_PIECES);
    return begin + outlet_trim(scorer->model,
                               look_up(scorer, story, begin, story->title_count, scorer->others));
}

static LanguageTally tally_opening(SentenceScorer *scorer, const ToneStory *story)
{
    LanguageTally tally = {0};
    size_t end = MIN(story->count, TONE_OPENING_PIECES);
    size_t title = MIN(title_end(scorer, story), end);
    language_tally_add(&tally, look_up(scorer, story, 0, title, scorer->others));
    if (story->title_count < end)
        language_tally_add(&tally, look_up(scorer, story, story->title_count, end, scorer->others));
    return tally;
}

static bool is_supported(SentenceScorer *scorer, const ToneStory *story, LanguageTally sentence)
{
    return language_is_supported(
        sentence, language_is_doubtful(sentence) ? tally_opening(scorer, story) : sentence);
}

/* Lists the tokens that the targets touch, other than punctuation, and returns how many there are.
 * The tokens' pieces are numbered from `origin`. */
static size_t find_targets(const ToneTokens *tokens, size_t origin, const ToneSpan *targets,
                           size_t target_count, uint8_t *found)
{
    size_t count = 0;
    size_t next = 0;
    for (size_t i = 0; i < tokens->count && next < target_count; i++) {
        const ToneToken *token = &tokens->items[i];
        while (next < target_count && targets[next].end <= origin + token->begin)
            next++;
        found[count] = (uint8_t)i;
        count += next < target_count && targets[next].begin < origin + token->end &&
                 token->shape != SHAPE_GAP;
    }
    return count;
}

/* Where to start reading a sentence that is too long to read whole, so as to take in its first
 * target. */
static size_t window_start(ToneSpan sentence, const ToneSpan *targets, size_t target_count)
{
    if (sentence.end - sentence.begin <= LIMIT_TONE_PIECES)
        return sentence.begin;
    for (size_t i = 0; i < target_count && targets[i].begin < sentence.end; i++) {
        if (targets[i].end > sentence.begin) {
            size_t centre = MAX(targets[i].begin, sentence.begin + LIMIT_TONE_PIECES / 2);
            return MIN(centre - LIMIT_TONE_PIECES / 2, sentence.end - LIMIT_TONE_PIECES);
        }
    }
    return sentence.begin;
}

static void read_tokens(SentenceScorer *scorer, size_t origin, Pieces pieces)
{
    tokens_read(scorer->model, scorer->language, pieces, &scorer->tokens);
    scorer->origin = origin;
    scorer->network_has_read = false;
}

static void open_sentence(SentenceScorer *scorer, const ToneStory *story, ToneSpan sentence)
{
    /* An outlet's name may span the end of a sentence, as in "Who won? - Yahoo! News". */
    if (sentence.end <= story->title_count && sentence.end - sentence.begin < story->title_count) {
        size_t end = title_end(scorer, story);
        sentence.end = (uint32_t)CLAMP(end, sentence.begin, sentence.end);
    }
    Pieces pieces = look_up(scorer, story, sentence.begin, sentence.end, scorer->pieces);
    pieces.count = outlet_trim(scorer->model, pieces);
    LanguageTally tally = {0};
    language_tally_add(&tally, pieces);
    scorer->sentence = sentence;
    scorer->language = language_of(tally);
    read_tokens(scorer, sentence.begin, pieces);
    scorer->uses_network =
        tally.han_characters + tally.other_words > 0 && is_supported(scorer, story, tally);
    scorer->has_score = scorer->uses_network || scorer->tokens.has_lexicon_entry;
}

int sentence_scorer_score(SentenceScorer *scorer, const ToneStory *story, ToneSpan sentence,
                          const ToneSpan *targets, size_t target_count)
{
    open_sentence(scorer, story, sentence);
    return sentence_scorer_score_again(scorer, story, targets, target_count);
}

int sentence_scorer_score_again(SentenceScorer *scorer, const ToneStory *story,
                                const ToneSpan *targets, size_t target_count)
{
    if (!scorer->has_score)
        return TONE_UNKNOWN;
    ToneSpan sentence = scorer->sentence;
    size_t origin = window_start(sentence, targets, target_count);
    if (origin != scorer->origin && origin == sentence.begin)
        open_sentence(scorer, story, sentence);
    else if (origin != scorer->origin)
        read_tokens(scorer, origin, look_up(scorer, story, origin, sentence.end, scorer->pieces));
    const ToneTokens *tokens = &scorer->tokens;
    const ToneWeights *weights = scorer->model->weights[scorer->language];
    int z = tokens->lexicon_z;
    if (scorer->uses_network && tokens->count > 0) {
        uint8_t found[LIMIT_TONE_PIECES];
        size_t count = find_targets(tokens, origin, targets, target_count, found);
        z += network_run(scorer->network, weights, scorer->network_has_read ? NULL : tokens, found,
                         count);
        scorer->network_has_read = true;
    }
    return network_score(weights, z);
}

bool sentence_scorer_has_entry(SentenceScorer *scorer, const ToneStory *story, ToneSpan sentence)
{
    if (!tone_model_has_lexicon(scorer->model))
        return false;
    Pieces pieces = look_up(scorer, story, sentence.begin, sentence.end, scorer->pieces);
    LanguageTally tally = {0};
    language_tally_add(&tally, pieces);
    ToneTokens tokens;
    tokens_join_phrases(scorer->model, language_of(tally), pieces, &tokens);
    return tokens.has_lexicon_entry;
}

int sentence_scorer_score_text(SentenceScorer *scorer, Slice text, const Slice *targets,
                               size_t target_count)
{
    g_auto(PlainText) plain = plain_text_read(text);
    piece_cache_use_text(scorer->cache, &plain);
    g_autofree ToneSpan *spans = g_new(ToneSpan, target_count);
    for (size_t i = 0; i < target_count; i++)
        spans[i] = plain_text_span(&plain, targets[i]);

    int64_t sum = 0;
    int64_t count = 0;
    size_t next = 0;
    for (size_t i = 0; i < plain.sentence_count; i++) {
        ToneSpan sentence = plain_text_sentence(&plain, i);
        while (next < target_count && spans[next].end <= sentence.begin)
            next++;
        if (target_count && (next == target_count || spans[next].begin >= sentence.end))
            continue;
        int score = sentence_scorer_score(scorer, &plain.story, sentence,
                                          target_count ? spans + next : NULL, target_count - next);
        sum += score == TONE_UNKNOWN ? 0 : score;
        count += score != TONE_UNKNOWN;
    }
    return tone_mean_score(sum, count);
}
