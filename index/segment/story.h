/* A segment's stories: their text as codes, and their other fields.
 * Slices live as long as the segment unless said otherwise. */
#pragma once

#include "index/segment/codes.h"
#include "index/segment/column.h"
#include "index/segment/dictionary.h"
#include "index/text/form.h"

/* A story's labels, title and body lie end to end, in this order. */
typedef struct {
    Slice labels;
    Slice title;
    Slice body;
} StoryCodes;

StoryCodes story_codes(const Segment *segment, uint32_t story);
void stories_codes(const Segment *segment, const uint32_t *stories, size_t count,
                   StoryCodes *codes);

/* Does what stories_codes does, for stories that lie scattered, in rising order. From a cold disk
 * it reads only their own pages. All of the stories must exist. */
enum {
    STORIES_FETCHED_MAX = 256
};
void stories_fetch(const Segment *segment, const uint32_t *stories, size_t count,
                   StoryCodes *codes);

/* Asks for the start of the text ahead of time. The processor fetches the rest as it is read. */
static inline void story_prefetch(const StoryCodes *codes)
{
    enum {
        CACHE_LINE = 64,
        PREFETCHED_BYTES = 4 * CACHE_LINE
    };
    size_t length = MIN(codes->title.length + codes->body.length, PREFETCHED_BYTES);
    for (size_t offset = 0; offset < length + CACHE_LINE; offset += CACHE_LINE)
        __builtin_prefetch(codes->title.data + offset);
}

/* Tokens in title and body. */
uint32_t story_words(const Segment *segment, uint32_t story);

/* Record.weight. */
uint32_t story_weight(const Segment *segment, uint32_t story);

/* Format 1 stored a score for each sentence. Those of a segment that was scored with a user's
 * lexicon are kept, since that lexicon may be gone. Those of its built-in model are superseded. */
bool segment_keeps_tones(const Segment *segment);

/* A kept score (tone.h) for each sentence (form.h), the title's first, or none at all. */
typedef struct {
    const int8_t *scores;
    size_t count;
} StoryTone;

StoryTone story_kept_tone(const Segment *segment, uint32_t story);

/* What each form stands for. A form past `count` reads as form 0. Sixteen bytes past the end of a
 * spelling are readable. */
typedef struct {
    uint32_t count;
    const uint8_t *flags; /* FormFlags */
    Column places;        /* bit fields that the PLACE_ constants describe */
    Column terms;         /* one more than the term; 0 for a gap */
    uint32_t term_count;
    Slice text;
} FormTable;

FormTable segment_forms(const Segment *segment);

/* A table with only `count` and `flags`, which is a tenth as much to read from a cold disk. */
FormTable segment_form_flags(const Segment *segment);

/* Whether any body in the segment was joined from several fields. The first call reads the flags of
 * all forms, and the segment remembers the answer. */
bool segment_has_seams(const Segment *segment);

static inline uint8_t form_flags(const FormTable *table, uint32_t form)
{
    return table->flags[form < table->count ? form : 0];
}

/* TERM_NONE for a gap. */
static inline uint32_t form_term(const FormTable *table, uint32_t form)
{
    uint32_t term = (uint32_t)column_get(table->terms, form < table->count ? form : 0) - 1;
    return term < table->term_count ? term : TERM_NONE;
}

/* A form's place holds its offset in the text and, in the low bits, what is needed to copy it into
 * JSON in one move. A short form that needs escapes is stored twice: escaped, then plain. */
enum {
    PLACE_LENGTH = 0x0f, /* the form's length as JSON spells it; 0 if that does not fit */
    PLACE_WORD = 0x10,
    PLACE_ESCAPED = 0x20,
    PLACE_OFFSET_SHIFT = 6,
};

/* Whether the place gives the length of the plain spelling. Any other ends at the next place. */
static inline bool place_has_length(uint64_t place)
{
    return (place & PLACE_LENGTH) && !(place & PLACE_ESCAPED);
}

static inline Slice form_spelling(const FormTable *table, uint32_t form)
{
    size_t index = form < table->count ? form : 0;
    uint64_t place = column_get(table->places, index);
    uint64_t escaped_length = place & PLACE_ESCAPED ? place & PLACE_LENGTH : 0;
    uint64_t begin = (place >> PLACE_OFFSET_SHIFT) + escaped_length;
    uint64_t end = place_has_length(place)
                       ? begin + (place & PLACE_LENGTH)
                       : column_get(table->places, index + 1) >> PLACE_OFFSET_SHIFT;
    end = MIN(end, table->text.length);
    begin = MIN(begin, end);
    return (Slice){table->text.data + begin, end - begin};
}

/* The first value of a source or tag, as it was spelled; empty if the story has none. */
Slice story_label(const Segment *segment, uint32_t story, Slice name);

/* Turns stories back into text. It caches decompressed blocks, so one thread uses it at a time;
 * it serves any number of segments and holds on to none. */
typedef struct StoryReader StoryReader;

StoryReader *story_reader_new(void);
void story_reader_free(StoryReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoryReader, story_reader_free)

/* Appends the exact text of whole codes, such as a title or a part of a body. */
void story_reader_text(StoryReader *reader, const Segment *segment, Slice codes, Buffer *out);

/* Record.url and Record.frame, valid until the reader is next used. */
typedef struct {
    Slice url;
    Slice frame;
} StoryFrame;

StoryFrame story_reader_frame(StoryReader *reader, const Segment *segment, uint32_t story);

/* Appends the record's JSON, on one line, with every field as it came in. */
void story_reader_json(StoryReader *reader, const Segment *segment, uint32_t story, Buffer *out);
