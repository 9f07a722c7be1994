#include "index/segment/text_writer.h"

#include "base/sort.h"
#include "base/vector.h"
#include "index/segment/postings.h"
#include "index/segment/quarters.h"

static_assert(SECTION_CODE_OFFSETS + TEXT_WORD_COUNTS == SECTION_WORD_COUNTS,
              "the text columns are in the order of their sections");

/* Quarters and collocations only make phrases quicker, so together they get a budget: two bits for
 * each token of a long story, and four bits for any other story. Quarters are written if they fit,
 * and collocations take the rest. */
enum {
    LONG_STORY_TOKENS = 96,
    BUDGET_BITS_A_TOKEN = 2,
    BUDGET_BITS_A_SHORT_STORY = 4,
    /* Stories that are shorter on average repeat too few of their terms for quarters to fit. */
    QUARTERED_PIECES_MIN = 256,
    /* Quarters usually leave collocations about one part in this many of the budget. */
    COLLOCATION_SHARE = 4,
};

/* With more terms, the ends of their lists leave the cache between one story and the next. */
enum {
    CACHED_TERMS_MAX = 1 << 15
};

void text_writer_clear(TextWriter *writer)
{
    codebook_clear(&writer->book);
    collocation_writer_clear(&writer->collocations);
    buffer_clear(&writer->terms);
    buffer_clear(&writer->ends);
    buffer_clear(&writer->quarters);
    buffer_clear(&writer->distinct);
    buffer_clear(&writer->distinct_counts);
    buffer_clear(&writer->cursors);
    for (size_t i = 0; i < TEXT_COLUMN_COUNT; i++)
        buffer_clear(&writer->columns[i]);
}

static size_t budget_bits(size_t tokens)
{
    return tokens >= LONG_STORY_TOKENS ? tokens * BUDGET_BITS_A_TOKEN : BUDGET_BITS_A_SHORT_STORY;
}

/* The state of encoding one story. A seam has a term here, and so is listed like a token. */
typedef struct {
    const uint32_t *forms;
    char *codes;
    uint32_t *terms;
    uint32_t *ends;
    size_t length; /* of the codes so far */
    size_t count;  /* of the terms and ends so far */
} Encoder;

/* Encodes the next `count` forms. The loop has no branches, since they would be mispredicted. */
ALWAYS_INLINE void encode(const Codebook *book, Encoder *encoder, size_t count)
{
    const FormCode *codes = BUFFER_ITEMS(&book->codes, FormCode);
    Encoder at = *encoder;
#pragma GCC unroll 4
    for (const uint32_t *end = at.forms + count; at.forms < end; at.forms++) {
        const FormCode *form = &codes[*at.forms];
        uint32_t term = form->term;
        size_t length = form->code.length;
        memcpy(at.codes + at.length, &form->code, sizeof form->code);
        at.length += length;
        at.terms[at.count] = term;
        at.ends[at.count] = (uint32_t)at.length;
        at.count += term != VOCABULARY_NO_TERM;
    }
    *encoder = at;
}

/* Marks `terms` as standing in the quarters `where`, and appends those that are new in the story to
 * `distinct`. Returns the new end of that list. */
ALWAYS_INLINE uint32_t *note_terms(uint8_t *quarters, const uint32_t *terms, size_t count,
                                   uint8_t where, uint32_t *distinct)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint32_t term = terms[i];
        uint8_t known = quarters[term];
        quarters[term] = known | where;
        *distinct = term;
        distinct += known == 0;
    }
    return distinct;
}

/* The first token from `first` on that ends after byte `place` of the story's codes. */
ALWAYS_INLINE size_t first_token_past(const Encoder *story, size_t first, size_t place)
{
    size_t left = story->count - first;
    for (; left > 1; left -= left / 2)
        first += story->ends[first + left / 2 - 1] <= place ? left / 2 : 0;
    return first + (left == 1 && story->ends[first] <= place);
}

/* Lists the story's distinct terms, each shifted left to make room for its quarters, and returns
 * how many. `labels` is the encoder as it was after the labels. */
ALWAYS_INLINE size_t list_distinct(TextWriter *writer, const Encoder *labels, const Encoder *story,
                                   uint32_t *distinct)
{
    uint8_t *quarters = BUFFER_ITEMS(&writer->quarters, uint8_t);
    size_t first = writer->wants_quarters ? labels->count : story->count;
    quarters[writer->book.seam] = QUARTERS_ALL;
    uint32_t *end = note_terms(quarters, story->terms, first, QUARTERS_ALL, distinct);
    for (unsigned quarter = 0; quarter < QUARTERS && first < story->count; quarter++) {
        size_t bytes = quarter_start(story->length - labels->length, quarter + 1);
        size_t next = first_token_past(story, first, labels->length + bytes);
        end = note_terms(quarters, story->terms + first,
                         MIN(next + QUARTER_OVERLAP, story->count) - first,
                         (uint8_t)(1U << quarter), end);
        first = next;
    }
    quarters[writer->book.seam] = 0;

    TermUse *uses = BUFFER_ITEMS(&writer->book.uses, TermUse);
    for (uint32_t *entry = distinct; entry < end; entry++) {
        uint32_t term = *entry;
        *entry = term << QUARTERS | quarters[term];
        quarters[term] = 0;
        uses[term].story_count++;
    }
    return (size_t)(end - distinct);
}

ALWAYS_INLINE size_t count_tokens(const uint32_t *terms, size_t count, uint32_t seam)
{
    uint32_t tokens = 0;
    for (size_t i = 0; i < count; i++)
        tokens += terms[i] != seam;
    return tokens;
}

/* Appends the story's codes, and overwrites its forms with what list_distinct gives. */
VECTOR_CLONES static void write_story(TextWriter *writer, AnalysedMonth month, uint32_t number,
                                      FileWriter *file)
{
    const AnalysedStory *story = month.stories[number];
    size_t length = analysed_story_length(story);
    uint32_t *forms = analysed_forms(month.batch, story);
    Encoder labels = {.forms = forms,
                      .codes = buffer_reserve(&file->out, length * CODE_BYTES_MAX),
                      .terms = buffer_reserve(&writer->terms, length * sizeof(uint32_t)),
                      .ends = buffer_reserve(&writer->ends, length * sizeof(uint32_t))};
    encode(&writer->book, &labels, story->label_count);
    Encoder title = labels;
    encode(&writer->book, &title, story->title_count);
    Encoder body = title;
    encode(&writer->book, &body, story->body_count);
    file->out.length += body.length;
    buffer_append(&file->out, month.batch->tones.data + story->first_tone, story->tone_count);

    collocation_writer_note(&writer->collocations, number, body.terms + labels.count,
                            title.count - labels.count);
    collocation_writer_note(&writer->collocations, number, body.terms + title.count,
                            body.count - title.count);
    size_t words =
        count_tokens(body.terms + labels.count, body.count - labels.count, writer->book.seam);
    file->header.info.words += words;
    const uint64_t row[TEXT_COLUMN_COUNT] = {[TEXT_CODE_OFFSETS] = file_writer_position(file),
                                             [TEXT_LABEL_LENGTHS] = labels.length,
                                             [TEXT_TITLE_LENGTHS] = title.length - labels.length,
                                             [TEXT_SENTENCE_COUNTS] = story->tone_count,
                                             [TEXT_WORD_COUNTS] = words};
    for (size_t i = 0; i < TEXT_COLUMN_COUNT; i++)
        BUFFER_PUSH(&writer->columns[i], uint64_t, row[i]);

    /* note_terms writes one entry past its list, which among the forms may be the next story's. */
    uint32_t *distinct = buffer_reserve(&writer->distinct, length * sizeof *distinct);
    size_t count = list_distinct(writer, &labels, &body, distinct);
    if (count > 0)
        memcpy(forms, distinct, count * sizeof *distinct);
    BUFFER_PUSH(&writer->distinct_counts, uint32_t, (uint32_t)count);
}

ALWAYS_INLINE void put_stories(const TextWriter *writer, AnalysedMonth month, uint32_t quarter_bits,
                               uint8_t *section)
{
    PostingsCursor *cursors = BUFFER_ITEMS(&writer->cursors, PostingsCursor);
    bool prefetches = BUFFER_COUNT(&writer->book.sorted, SortEntry) > CACHED_TERMS_MAX;
    for (uint32_t story = 0; story < month.count; story++) {
        const uint32_t *distinct = analysed_forms(month.batch, month.stories[story]);
        uint32_t count = BUFFER_ITEMS(&writer->distinct_counts, uint32_t)[story];
        if (story + 1 < month.count)
            __builtin_prefetch(analysed_forms(month.batch, month.stories[story + 1]));
        for (uint32_t i = 0; prefetches && i < count; i++)
            postings_prefetch(&cursors[distinct[i] >> QUARTERS], section, story);
        for (uint32_t i = 0; i < count; i++)
            postings_put(&cursors[distinct[i] >> QUARTERS], section, story, quarter_bits,
                         distinct[i] & ((1U << quarter_bits) - 1));
    }
}

VECTOR_CLONES static void fill_postings(const TextWriter *writer, AnalysedMonth month,
                                        PostingsLayout layout, uint8_t *section)
{
    if (layout.quarter_bits)
        put_stories(writer, month, QUARTERS, section);
    else
        put_stories(writer, month, 0, section);
}

static void write_postings(TextWriter *writer, AnalysedMonth month, PostingsLayout layout,
                           FileWriter *file)
{
    Codebook *book = &writer->book;
    const TermUse *uses = BUFFER_ITEMS(&book->uses, TermUse);
    PostingsCursor *cursors =
        buffer_reserve(&writer->cursors, BUFFER_COUNT(&book->uses, TermUse) * sizeof *cursors);
    Buffer *offsets = &book->numbers;
    offsets->length = 0;
    BUFFER_PUSH(offsets, uint64_t, 0);

    file_writer_begin(file, SECTION_POSTINGS);
    file->header.sections[SECTION_POSTINGS].width = layout.quarter_bits;
    size_t base = file->out.length;
    for (uint32_t i = 0; i < file->header.info.terms; i++) {
        uint32_t term = BUFFER_ITEMS(&book->sorted, SortEntry)[i].item;
        cursors[term] = postings_reserve(&file->out, base, layout, uses[term].story_count);
        BUFFER_PUSH(offsets, uint64_t, file_writer_position(file));
    }
    fill_postings(writer, month, layout, (uint8_t *)file->out.data + base);
    file_writer_end(file);
    file_writer_offsets(file, SECTION_POSTING_OFFSETS, offsets);
}

/* Decides, from the stories' lengths in pieces, what is worth collecting while they are encoded. */
static void plan_budget(TextWriter *writer, AnalysedMonth month)
{
    size_t pieces = 0;
    size_t bits = 0;
    for (uint32_t i = 0; i < month.count; i++) {
        pieces += analysed_story_length(month.stories[i]);
        bits += budget_bits(analysed_story_length(month.stories[i]));
    }
    writer->wants_quarters = pieces / month.count >= QUARTERED_PIECES_MIN;
    bits /= writer->wants_quarters ? COLLOCATION_SHARE : 1;
    collocation_writer_choose(&writer->collocations, &writer->book, month,
                              (double)bits / (double)MAX(pieces, 1));
}

static void write_within_budget(TextWriter *writer, AnalysedMonth month, FileWriter *file)
{
    size_t budget = 0;
    /* Each term's quarters may also take a byte for rounding. */
    size_t quarters = (size_t)file->header.info.terms * CHAR_BIT;
    for (uint32_t story = 0; story < month.count; story++) {
        budget += budget_bits(BUFFER_ITEMS(&writer->columns[TEXT_WORD_COUNTS], uint64_t)[story]);
        quarters += (size_t)QUARTERS * BUFFER_ITEMS(&writer->distinct_counts, uint32_t)[story];
    }
    bool quartered = writer->wants_quarters && quarters <= budget;
    write_postings(writer, month, (PostingsLayout){month.count, quartered ? QUARTERS : 0}, file);
    collocation_writer_write(&writer->collocations, &writer->book,
                             (budget - (quartered ? quarters : 0)) / CHAR_BIT, file);
}

void text_writer_write(TextWriter *writer, AnalysedMonth month, FileWriter *file)
{
    codebook_write(&writer->book, month, file);
    plan_budget(writer, month);
    if (writer->quarters.length <= writer->book.seam)
        buffer_append_zeros(&writer->quarters, writer->book.seam + 1 - writer->quarters.length);
    writer->distinct_counts.length = 0;
    for (size_t i = 0; i < TEXT_COLUMN_COUNT; i++)
        writer->columns[i].length = 0;
    BUFFER_PUSH(&writer->columns[TEXT_CODE_OFFSETS], uint64_t, 0);

    file_writer_begin(file, SECTION_CODES);
    for (uint32_t story = 0; story < month.count; story++)
        write_story(writer, month, story, file);
    file_writer_end(file);
    file_writer_offsets(file, SECTION_CODE_OFFSETS, &writer->columns[TEXT_CODE_OFFSETS]);
    for (unsigned i = TEXT_LABEL_LENGTHS; i <= TEXT_WORD_COUNTS; i++)
        file_writer_column(file, SECTION_CODE_OFFSETS + i, &writer->columns[i]);
    file_writer_bytes(file, SECTION_FORMAT1_PAIR_OFFSETS, &(Buffer){0});
    file_writer_bytes(file, SECTION_FORMAT1_PAIRS, &(Buffer){0});
    write_within_budget(writer, month, file);
}
