#include "index/query/search/hit_reader.h"

void hit_reader_clear(HitReader *reader)
{
    snippet_clear(&reader->snippet);
    arena_clear(&reader->arena);
}

SegmentSelection *hit_reader_part(HitReader *reader, uint32_t part)
{
    if (!reader->parts)
        reader->parts =
            ARENA_ZEROS(&reader->arena, SegmentSelection *, reader->snapshot->part_count);
    if (!reader->parts[part]) {
        reader->parts[part] = ARENA_ZEROS(&reader->arena, SegmentSelection, 1);
        matcher_init(&reader->parts[part]->matcher, reader->context, &reader->arena, reader->query,
                     reader->snapshot->parts[part].segment);
    }
    return reader->parts[part];
}

static void add_tone(HitReader *reader, SegmentSelection *selected, SearchHit *hit)
{
    StoryScore score = segment_selection_score(selected, hit->story);
    hit->tone = score.tone;
    if (reader->options->sentence && score.tone != TONE_UNKNOWN)
        hit->sentence = snippet_sentence(
            &reader->snippet, segment_selection_read(selected, hit->story), score.sentence);
}

bool hit_reader_deliver(HitReader *reader, SegmentSelection *selected, RankedHit found,
                        SearchVisitor visit, void *data)
{
    SearchHit hit = {.segment = selected->matcher.segment,
                     .story = found.story,
                     .time = found.time,
                     .score = found.score,
                     .tone = TONE_UNKNOWN,
                     .sentence = slice_of(""),
                     .snippet = slice_of("")};
    if (reader->options->tone)
        add_tone(reader, selected, &hit);
    if (reader->options->snippets)
        snippet_make(&reader->snippet, segment_selection_read(selected, found.story), &hit);
    if (!query_context_check_segment(reader->context, hit.segment))
        return false;
    bool more = visit(&hit, data);
    return query_context_check_segment(reader->context, hit.segment) && more;
}
