#include "index/segment/codebook.h"

#include "base/json_string.h"
#include "base/sort.h"
#include "index/segment/term_key.h"

/* The spellings of this many of the commonest forms lie side by side, to stay in the cache. */
enum {
    ADJACENT_FORMS = 2048
};

void codebook_clear(Codebook *book)
{
    buffer_clear(&book->codes);
    buffer_clear(&book->uses);
    buffer_clear(&book->ranked);
    buffer_clear(&book->sorted);
    buffer_clear(&book->frequencies);
    buffer_clear(&book->numbers);
    buffer_clear(&book->spare);
}

static void extend_with_zeros(Buffer *buffer, size_t length)
{
    buffer_append_zeros(buffer, length > buffer->length ? length - buffer->length : 0);
}

static void reset(Codebook *book, const Vocabulary *vocabulary)
{
    const SortEntry *sorted = BUFFER_ITEMS(&book->sorted, SortEntry);
    for (size_t i = 0; i < BUFFER_COUNT(&book->sorted, SortEntry); i++)
        BUFFER_ITEMS(&book->uses, TermUse)[sorted[i].item].number = 0;
    book->ranked.length = book->sorted.length = 0;
    extend_with_zeros(&book->codes, vocabulary_form_count(vocabulary) * sizeof(FormCode));
    extend_with_zeros(&book->frequencies, vocabulary_form_count(vocabulary) * sizeof(uint32_t));
    extend_with_zeros(&book->uses, vocabulary_term_count(vocabulary) * sizeof(TermUse));
    book->seam = vocabulary_term_count(vocabulary);
}

static void rank_forms(Codebook *book, AnalysedMonth month)
{
    uint32_t *frequencies = BUFFER_ITEMS(&book->frequencies, uint32_t);
    for (uint32_t i = 0; i < month.count; i++) {
        const uint32_t *forms = analysed_forms(month.batch, month.stories[i]);
        size_t length = analysed_story_length(month.stories[i]);
        for (size_t at = 0; at < length; at++)
            if (G_UNLIKELY(!frequencies[forms[at]]++))
                BUFFER_PUSH(&book->ranked, SortEntry, (SortEntry){0, forms[at]});
    }
    SortEntry *ranked = BUFFER_ITEMS(&book->ranked, SortEntry);
    for (size_t i = 0; i < BUFFER_COUNT(&book->ranked, SortEntry); i++) {
        ranked[i].key = UINT32_MAX - frequencies[ranked[i].item];
        frequencies[ranked[i].item] = 0;
    }
    sort_entries(&book->ranked, &book->spare);
}

static void assign_codes(Codebook *book, const Vocabulary *vocabulary, SegmentInfo *info)
{
    const SortEntry *ranked = BUFFER_ITEMS(&book->ranked, SortEntry);
    info->forms = (uint32_t)BUFFER_COUNT(&book->ranked, SortEntry);
    book->numbers.length = 0;
    uint32_t *frequencies = buffer_extend(&book->numbers, info->forms * sizeof *frequencies);
    for (uint32_t rank = 0; rank < info->forms; rank++)
        frequencies[rank] = UINT32_MAX - (uint32_t)ranked[rank].key;
    info->stoppers = codes_choose_stoppers(frequencies, info->forms);

    const uint32_t *terms = vocabulary_terms(vocabulary);
    FormCode *codes = BUFFER_ITEMS(&book->codes, FormCode);
    for (uint32_t rank = 0; rank < info->forms; rank++) {
        uint32_t form = ranked[rank].item;
        bool is_seam =
            terms[form] == VOCABULARY_NO_TERM && form_is_seam(vocabulary_flags(vocabulary)[form]);
        codes[form] = (FormCode){code_of(info->stoppers, rank), is_seam ? book->seam : terms[form]};
    }
}

static int compare_terms(const void *a, const void *b, void *vocabulary)
{
    return slice_compare(vocabulary_term_text(vocabulary, ((const SortEntry *)a)->item),
                         vocabulary_term_text(vocabulary, ((const SortEntry *)b)->item));
}

static void number_terms(Codebook *book, Vocabulary *vocabulary, SegmentInfo *info)
{
    const SortEntry *ranked = BUFFER_ITEMS(&book->ranked, SortEntry);
    const uint32_t *terms = vocabulary_terms(vocabulary);
    TermUse *uses = BUFFER_ITEMS(&book->uses, TermUse);
    for (uint32_t rank = 0; rank < info->forms; rank++) {
        uint32_t term = terms[ranked[rank].item];
        if (term == VOCABULARY_NO_TERM || uses[term].number)
            continue;
        Slice text = vocabulary_term_text(vocabulary, term);
        uses[term] = (TermUse){0, 1};
        BUFFER_PUSH(&book->sorted, SortEntry, (SortEntry){term_key_padded(text), term});
    }
    sort_entries(&book->sorted, &book->spare);
    sort_ties(&book->sorted, compare_terms, vocabulary);
    info->terms = (uint32_t)BUFFER_COUNT(&book->sorted, SortEntry);
    for (uint32_t number = 0; number < info->terms; number++)
        uses[BUFFER_ITEMS(&book->sorted, SortEntry)[number].item].number = number + 1;
}

/* Empties `buffer`, and returns `count` zeros in it for the numbers of a column. */
static uint64_t *new_column(Buffer *buffer, size_t count)
{
    buffer->length = 0;
    return buffer_append_zeros(buffer, count * sizeof(uint64_t));
}

static void write_term_keys(const Codebook *book, FileWriter *file)
{
    file_writer_begin(file, SECTION_TERM_KEYS);
    for (uint32_t i = TERMS_A_KEY - 1; i < file->header.info.terms; i += TERMS_A_KEY)
        BUFFER_PUSH(&file->out, uint64_t, BUFFER_ITEMS(&book->sorted, SortEntry)[i].key);
    file_writer_end(file);
}

/* Leaves the terms' offsets in `book->spare`. */
static void write_term_text(Codebook *book, const Vocabulary *vocabulary, FileWriter *file)
{
    uint32_t count = file->header.info.terms;
    uint64_t *offsets = new_column(&book->spare, count + 1);
    file_writer_begin(file, SECTION_TERM_TEXT);
    for (uint32_t i = 0; i < count; i++) {
        Slice text =
            vocabulary_term_text(vocabulary, BUFFER_ITEMS(&book->sorted, SortEntry)[i].item);
        buffer_append(&file->out, text.data, text.length);
        offsets[i + 1] = file_writer_position(file);
    }
    file_writer_end(file);
}

/* The place of a word if it is short and is spelled like its term, or else 0. `term` is the term's
 * number in the segment. */
static uint64_t place_in_term_text(const Codebook *book, Slice spelling, uint32_t term,
                                   const FileWriter *file)
{
    const uint64_t *offsets = BUFFER_ITEMS(&book->spare, uint64_t) + term;
    const char *terms = file->out.data + file->header.sections[SECTION_TERM_TEXT].offset;
    if (spelling.length > PLACE_LENGTH ||
        !slice_equal(spelling, (Slice){terms + offsets[0], offsets[1] - offsets[0]}))
        return 0;
    return offsets[0] << PLACE_OFFSET_SHIFT | PLACE_WORD | spelling.length;
}

/* Returns the form's place (story.h). */
static uint64_t write_spelling(Slice spelling, uint8_t flags, FileWriter *file)
{
    uint64_t place = (uint64_t)file_writer_position(file) << PLACE_OFFSET_SHIFT;
    size_t length = spelling.length;
    if ((flags & FORM_ESCAPED) && length <= PLACE_LENGTH) {
        size_t before = file->out.length;
        json_string_escape(spelling, &file->out);
        length = file->out.length - before;
        file->out.length -= length <= PLACE_LENGTH ? 0 : length;
    }
    buffer_append(&file->out, spelling.data, spelling.length);
    return place | (length <= PLACE_LENGTH ? length : 0) | (flags & FORM_WORD ? PLACE_WORD : 0) |
           (flags & FORM_ESCAPED ? PLACE_ESCAPED : 0);
}

static void write_flags(const Codebook *book, const Vocabulary *vocabulary, FileWriter *file)
{
    const uint8_t *flags = vocabulary_flags(vocabulary);
    const SortEntry *ranked = BUFFER_ITEMS(&book->ranked, SortEntry);
    file_writer_begin(file, SECTION_FORM_FLAGS);
    for (uint32_t rank = 0; rank < file->header.info.forms; rank++)
        BUFFER_PUSH(&file->out, uint8_t, flags[ranked[rank].item]);
    file_writer_end(file);
}

/* The forms' text begins with the terms' text, so a word that is spelled like its term is stored
 * once. */
static void write_spellings(Codebook *book, const Vocabulary *vocabulary, FileWriter *file)
{
    uint32_t count = file->header.info.forms;
    const uint8_t *flags = vocabulary_flags(vocabulary);
    const uint32_t *terms = vocabulary_terms(vocabulary);
    const SortEntry *ranked = BUFFER_ITEMS(&book->ranked, SortEntry);
    const TermUse *uses = BUFFER_ITEMS(&book->uses, TermUse);
    uint64_t *places = new_column(&book->numbers, count + 1);
    write_term_text(book, vocabulary, file);
    file_writer_begin(file, SECTION_FORM_TEXT);
    file->header.sections[SECTION_FORM_TEXT].offset =
        file->header.sections[SECTION_TERM_TEXT].offset;
    for (uint32_t rank = 0; rank < count; rank++) {
        uint32_t form = ranked[rank].item;
        Slice spelling = vocabulary_spelling(vocabulary, form);
        uint32_t number = uses[terms[form]].number;
        /* If the previous place has no length, this one must be where that spelling ends. */
        if (rank >= ADJACENT_FORMS && flags[form] == FORM_WORD && number &&
            place_has_length(places[rank - 1]))
            places[rank] = place_in_term_text(book, spelling, number - 1, file);
        if (!places[rank])
            places[rank] = write_spelling(spelling, flags[form], file);
    }
    places[count] = (uint64_t)file_writer_position(file) << PLACE_OFFSET_SHIFT;
    file_writer_end(file);
    file_writer_column(file, SECTION_FORM_PLACES, &book->numbers);
    file_writer_offsets(file, SECTION_TERM_OFFSETS, &book->spare);
}

/* Writes the term of each form, and the forms of each term. */
static void write_links(Codebook *book, const Vocabulary *vocabulary, FileWriter *file)
{
    const SegmentInfo *info = &file->header.info;
    const SortEntry *ranked = BUFFER_ITEMS(&book->ranked, SortEntry);
    const TermUse *uses = BUFFER_ITEMS(&book->uses, TermUse);
    const uint32_t *terms = vocabulary_terms(vocabulary);
    uint64_t *numbers = new_column(&book->numbers, info->forms);
    uint64_t *offsets = new_column(&book->spare, info->terms + 1);
    for (uint32_t rank = 0; rank < info->forms; rank++) {
        numbers[rank] = uses[terms[ranked[rank].item]].number;
        offsets[numbers[rank]] += numbers[rank] != 0;
    }
    for (uint32_t term = 0; term < info->terms; term++)
        offsets[term + 1] += offsets[term];
    file_writer_column(file, SECTION_FORM_TERMS, &book->numbers);
    file_writer_offsets(file, SECTION_TERM_FORM_OFFSETS, &book->spare);

    g_auto(Buffer) grouped = {0};
    uint64_t *forms = new_column(&grouped, offsets[info->terms]);
    for (uint32_t rank = 0; rank < info->forms; rank++)
        if (numbers[rank])
            forms[offsets[numbers[rank] - 1]++] = rank;
    file_writer_column(file, SECTION_TERM_FORMS, &grouped);
}

void codebook_write(Codebook *book, AnalysedMonth month, FileWriter *file)
{
    Vocabulary *vocabulary = month.batch->vocabulary;
    reset(book, vocabulary);
    rank_forms(book, month);
    assign_codes(book, vocabulary, &file->header.info);
    number_terms(book, vocabulary, &file->header.info);
    write_links(book, vocabulary, file);
    write_flags(book, vocabulary, file);
    write_term_keys(book, file);
    write_spellings(book, vocabulary, file);
}
