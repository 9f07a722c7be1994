#include "index/segment/text_writer.h"

#include "index/segment/filter.h"
#include "index/segment/postings.h"
#include "index/sort.h"
#include "index/vector.h"

static_assert(SECTION_CODE_OFFSETS + TEXT_PAIR_OFFSETS == SECTION_PAIR_OFFSETS,
              "the text columns are in the order of their sections");

void text_writer_clear(TextWriter *writer)
{
    codebook_clear(&writer->book);
    buffer_clear(&writer->tokens);
    buffer_clear(&writer->distinct_counts);
    buffer_clear(&writer->pairs);
    buffer_clear(&writer->cursors);
    for (size_t i = 0; i < TEXT_COLUMN_COUNT; i++)
        buffer_clear(&writer->columns[i]);
}

/* Appends the codes of `forms` to `out` and their terms to the tokens. Returns the bytes of code.
 */
ALWAYS_INLINE size_t encode(TextWriter *writer, const uint32_t *forms, size_t count, Buffer *out)
{
    const FormCode *codes = BUFFER_ITEMS(&writer->book.codes, FormCode);
    char *bytes = buffer_reserve(out, count * CODE_BYTES_MAX);
    uint32_t *tokens = buffer_reserve(&writer->tokens, count * sizeof *tokens);
    size_t length = 0;
    size_t token_count = 0;
    for (size_t i = 0; i < count; i++) {
        const FormCode *form = &codes[forms[i]];
        uint32_t term = form->term;
        size_t code_length = form->code.length;
        memcpy(bytes + length, &form->code, sizeof form->code);
        length += code_length;
        tokens[token_count] = term;
        token_count += term != VOCABULARY_NO_TERM;
    }
    out->length += length;
    writer->tokens.length += token_count * sizeof *tokens;
    return length;
}

/* They take the place of the story's forms, which have been encoded. */
ALWAYS_INLINE void note_distinct_terms(TextWriter *writer, uint32_t story, uint32_t *distinct)
{
    TermUse *uses = BUFFER_ITEMS(&writer->book.uses, TermUse);
    const uint32_t *tokens = BUFFER_ITEMS(&writer->tokens, uint32_t);
    size_t count = BUFFER_COUNT(&writer->tokens, uint32_t);
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t term = tokens[i];
        distinct[found] = term;
        found += uses[term].last_story != story;
        uses[term].last_story = story;
    }
    for (size_t i = 0; i < found; i++)
        uses[distinct[i]].story_count++;
    BUFFER_PUSH(&writer->distinct_counts, uint32_t, (uint32_t)found);
}

ALWAYS_INLINE void note_pairs(TextWriter *writer, const uint32_t *tokens, uint32_t count)
{
    uint32_t words = pair_filter_words(count);
    if (!words)
        return;
    const TermUse *uses = BUFFER_ITEMS(&writer->book.uses, TermUse);
    uint32_t *filter = buffer_append_zeros(&writer->pairs, words * sizeof *filter);
    uint32_t previous = uses[tokens[0]].pair_hash;
    for (uint32_t i = 1; i < count; i++) {
        uint32_t current = uses[tokens[i]].pair_hash;
        FilterProbe probe = pair_probe(previous, current, words);
        filter[probe.word] |= probe.bits;
        previous = current;
    }
}

VECTOR_CLONES static void write_story(TextWriter *writer, DraftMonth month, uint32_t number,
                                      FileWriter *file)
{
    const DraftStory *story = month.stories[number];
    uint32_t *labels = draft_forms(month.draft, story);
    const uint32_t *title = labels + story->label_count;
    uint64_t row[TEXT_COLUMN_COUNT];

    writer->tokens.length = 0;
    row[TEXT_LABEL_LENGTHS] = encode(writer, labels, story->label_count, &file->out);
    size_t label_terms = BUFFER_COUNT(&writer->tokens, uint32_t);
    row[TEXT_TITLE_LENGTHS] = encode(writer, title, story->title_count, &file->out);
    encode(writer, title + story->title_count, story->body_count, &file->out);
    buffer_append(&file->out, month.draft->tones.data + story->first_tone, story->tone_count);

    uint32_t words = (uint32_t)(BUFFER_COUNT(&writer->tokens, uint32_t) - label_terms);
    note_distinct_terms(writer, number, labels);
    note_pairs(writer, BUFFER_ITEMS(&writer->tokens, uint32_t) + label_terms, words);
    file->header.info.words += words;

    row[TEXT_CODE_OFFSETS] = file_writer_position(file);
    row[TEXT_SENTENCE_COUNTS] = story->tone_count;
    row[TEXT_WORD_COUNTS] = words;
    row[TEXT_PAIR_OFFSETS] = BUFFER_COUNT(&writer->pairs, uint32_t);
    for (size_t i = 0; i < TEXT_COLUMN_COUNT; i++)
        BUFFER_PUSH(&writer->columns[i], uint64_t, row[i]);
}

VECTOR_CLONES static void fill_postings(const TextWriter *writer, DraftMonth month,
                                        uint8_t *section)
{
    PostingsCursor *cursors = BUFFER_ITEMS(&writer->cursors, PostingsCursor);
    for (uint32_t story = 0; story < month.count; story++) {
        const uint32_t *distinct = draft_forms(month.draft, month.stories[story]);
        uint32_t count = BUFFER_ITEMS(&writer->distinct_counts, uint32_t)[story];
        if (story + 1 < month.count)
            __builtin_prefetch(draft_forms(month.draft, month.stories[story + 1]));
        for (uint32_t i = 0; i < count; i++)
            postings_put(&cursors[distinct[i]], section, story);
    }
}

static void write_postings(TextWriter *writer, DraftMonth month, FileWriter *file)
{
    Codebook *book = &writer->book;
    const TermUse *uses = BUFFER_ITEMS(&book->uses, TermUse);
    PostingsCursor *cursors =
        buffer_reserve(&writer->cursors, BUFFER_COUNT(&book->uses, TermUse) * sizeof *cursors);
    Buffer *offsets = &book->numbers;
    offsets->length = 0;
    BUFFER_PUSH(offsets, uint64_t, 0);

    file_writer_begin(file, SECTION_POSTINGS);
    size_t base = file->out.length;
    for (uint32_t i = 0; i < file->header.info.terms; i++) {
        uint32_t term = BUFFER_ITEMS(&book->sorted, SortEntry)[i].item;
        cursors[term] = postings_reserve(&file->out, base, uses[term].story_count, month.count);
        BUFFER_PUSH(offsets, uint64_t, file_writer_position(file));
    }
    fill_postings(writer, month, (uint8_t *)file->out.data + base);
    file_writer_end(file);
    file_writer_column(file, SECTION_POSTING_OFFSETS, offsets);
}

void text_writer_write(TextWriter *writer, DraftMonth month, FileWriter *file)
{
    codebook_write(&writer->book, month, file);
    writer->distinct_counts.length = writer->pairs.length = 0;
    for (size_t i = 0; i < TEXT_COLUMN_COUNT; i++)
        writer->columns[i].length = 0;
    BUFFER_PUSH(&writer->columns[TEXT_CODE_OFFSETS], uint64_t, 0);
    BUFFER_PUSH(&writer->columns[TEXT_PAIR_OFFSETS], uint64_t, 0);

    file_writer_begin(file, SECTION_CODES);
    for (uint32_t story = 0; story < month.count; story++)
        write_story(writer, month, story, file);
    file_writer_end(file);
    for (unsigned i = 0; i < TEXT_COLUMN_COUNT; i++)
        file_writer_column(file, SECTION_CODE_OFFSETS + i, &writer->columns[i]);
    file_writer_bytes(file, SECTION_PAIRS, &writer->pairs);
    write_postings(writer, month, file);
}
