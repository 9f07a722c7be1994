#include "index/store/resolve_rule.h"

#include "index/time/calendar.h"

enum {
    /* A shorter body may be a stock phrase that many stories have, so it cannot outweigh a title.
     */
    TELLING_BODY_PAIRS = 12,
    /* A developing story's headline may be rewritten down to its subject, a fifth of its words. */
    SOME_ONE_IN = 5,
    /* A shorter title is contained in many others by chance. */
    TELLING_TITLE_WORDS = 3,
    /* Records that are further apart may be editions of a daily column. */
    EDIT_HOURS = 12,
};

void version_reader_clear(VersionReader *reader)
{
    record_reader_clear(&reader->own);
    record_reader_clear(&reader->title);
    record_reader_clear(&reader->body);
}

static Record text_held_by(RecordReader *reader, const Version *holder)
{
    return holder ? record_reader_text(reader, holder->segment, holder->story)
                  : (Record){.title = slice_of(""), .body = slice_of("")};
}

Record version_read(VersionReader *reader, const Version *version)
{
    Record record = record_reader_whole(&reader->own, version->segment, version->story);
    record.time = version->time;
    record.version = version->record;
    if (version->title_holder != version)
        record.title = text_held_by(&reader->title, version->title_holder).title;
    if (version->body_holder != version)
        record.body = text_held_by(&reader->body, version->body_holder).body;
    return record;
}

const Sketch *version_sketch(VersionReader *reader, Version *version, bool sampled)
{
    if (version->sketch && (version->sampled || !sampled))
        return version->sketch;
    if (!version->sketch)
        version->sketch = g_new(Sketch, 1);
    version->sampled = sampled || !version_is_story(version);
    if (!version_is_story(version)) {
        *version->sketch = record_reader_tombstone(&reader->own, version->segment, version->story);
        return version->sketch;
    }
    Record record = version_read(reader, version);
    *version->sketch = sketch_of(&record);
    if (sampled)
        sketch_add_samples(version->sketch, &record);
    return version->sketch;
}

/* Two versions, and their sketches. */
typedef struct {
    VersionReader *reader;
    Version *newcomer;
    Version *stored;
    const Sketch *a;
    const Sketch *b;
} VersionPair;

static VersionPair pair_of(VersionReader *reader, Version *newcomer, Version *stored)
{
    return (VersionPair){reader, newcomer, stored, version_sketch(reader, newcomer, false),
                         version_sketch(reader, stored, false)};
}

static void add_samples(const VersionPair *pair)
{
    version_sketch(pair->reader, pair->newcomer, true);
    version_sketch(pair->reader, pair->stored, true);
}

static bool both_differ(uint64_t a, uint64_t b)
{
    return a && b && a != b;
}

static bool has_text(const Sketch *sketch)
{
    return sketch->title || sketch->body;
}

static bool has_equal_text(const VersionPair *pair)
{
    return pair->a->title == pair->b->title && pair->a->body == pair->b->body;
}

static bool either_has(const VersionPair *pair, unsigned flag)
{
    return (pair->newcomer->record.flags | pair->stored->record.flags) & flag;
}

/* One word in common is chance. */
static bool shares_some(SketchOverlap overlap)
{
    return overlap.shared > 1 && SOME_ONE_IN * overlap.shared >= overlap.smaller;
}

static bool shares_most(SketchOverlap overlap)
{
    return 2 * overlap.shared > overlap.smaller;
}

static bool shares_three_quarters(SketchOverlap overlap)
{
    return overlap.shared && 4 * overlap.shared >= 3 * overlap.smaller;
}

static bool has_same_long_body(const VersionPair *pair)
{
    SketchOverlap bodies = sketch_overlap(&pair->a->body_pairs, &pair->b->body_pairs);
    return bodies.smaller >= TELLING_BODY_PAIRS && shares_three_quarters(bodies);
}

static bool has_unlike_long_body(const VersionPair *pair)
{
    SketchOverlap bodies = sketch_overlap(&pair->a->body_pairs, &pair->b->body_pairs);
    return bodies.smaller >= TELLING_BODY_PAIRS && !shares_some(bodies);
}

static bool is_close_in_time(const VersionPair *pair)
{
    return llabs(pair->newcomer->time - pair->stored->time) < EDIT_HOURS * HOUR_MS;
}

/* Texts that are made from one template differ in a few words, just as a retouched one does. So at
 * another address only the very same body, or a text that has merely grown or shrunk, shows an
 * edit. */
static bool has_moved(const VersionPair *pair, SketchOverlap overlap)
{
    SketchOverlap bodies = sketch_overlap(&pair->a->body_pairs, &pair->b->body_pairs);
    bool keeps_body = bodies.smaller >= TELLING_BODY_PAIRS && bodies.shared == bodies.smaller;
    if (keeps_body && shares_most(overlap))
        return pair->a->body == pair->b->body || is_close_in_time(pair);
    bool is_contained = overlap.shared == overlap.smaller && overlap.shared >= TELLING_TITLE_WORDS;
    return (is_contained || has_equal_text(pair)) && is_close_in_time(pair) &&
           !has_unlike_long_body(pair);
}

/* A page with one guid may have several entries of one time, each with an id. */
static bool are_entries_of_one_page(const VersionPair *pair)
{
    return both_differ(pair->newcomer->record.alias, pair->stored->record.alias) &&
           pair->newcomer->time == pair->stored->time && has_text(pair->a) && has_text(pair->b);
}

/* Equal URLs speak for an edit and different ones against it, so they set how closely the texts
 * must agree. */
static bool has_similar_text(const VersionPair *pair)
{
    add_samples(pair);
    const Sketch *a = pair->a;
    const Sketch *b = pair->b;
    SketchOverlap overlap = a->title && b->title ? sketch_overlap(&a->title_words, &b->title_words)
                                                 : sketch_overlap(&a->body_pairs, &b->body_pairs);
    if (both_differ(a->url, b->url))
        return has_moved(pair, overlap);
    if (has_same_long_body(pair))
        return true;
    bool is_close = is_close_in_time(pair);
    bool are_entries = are_entries_of_one_page(pair);
    bool is_row = !either_has(pair, RECORD_GUID) && either_has(pair, RECORD_ROW_NUMBER);
    if ((!is_close || are_entries || is_row) &&
        sketch_name_different_days(&a->title_words, &b->title_words))
        return false;
    if (!a->url || !b->url || are_entries)
        return shares_most(overlap) &&
               (overlap.shared == overlap.smaller || !has_unlike_long_body(pair));
    return shares_some(overlap) || shares_most(overlap) ||
           (is_close && overlap.shared && 2 * overlap.shared == overlap.smaller);
}

/* Records with one identity but different ids are either entries of a live page, or one story that
 * two exports have numbered differently. */
static Match match_across_ids(const VersionPair *pair)
{
    const Sketch *a = pair->a;
    const Sketch *b = pair->b;
    bool both_withdraw = !version_is_story(pair->newcomer) && !version_is_story(pair->stored);
    if (both_withdraw || (!a->url && !(has_text(a) && either_has(pair, RECORD_ROW_NUMBER))))
        return MATCH_CONFLICT;
    if (has_equal_text(pair))
        return MATCH_EQUAL;
    if (!a->title || a->title != b->title)
        return MATCH_CONFLICT;
    add_samples(pair);
    return !a->body || !b->body || has_same_long_body(pair) ? MATCH_SIMILAR : MATCH_CONFLICT;
}

/* For records whose shared identity is not a guid, but a time, a source, and a URL or text. */
static Match match_by_identity(VersionReader *reader, Version *newcomer, Version *stored)
{
    const RecordVersion *arrived = &newcomer->record;
    bool is_old = version_is_from_format1(&stored->record);
    bool ids_differ = is_old ? arrived->flags & RECORD_OTHER_ID
                             : both_differ(arrived->alias, stored->record.alias);
    if (!ids_differ &&
        (is_old || arrived->alias == stored->record.alias || arrived->flags & RECORD_TRUSTED))
        return MATCH_KEY;
    VersionPair pair = pair_of(reader, newcomer, stored);
    if (ids_differ)
        return match_across_ids(&pair);
    if (!has_text(pair.a) || !has_text(pair.b))
        return MATCH_KEY;
    return has_equal_text(&pair) ? MATCH_EQUAL : MATCH_SIMILAR;
}

/* For records that share a guid or an id, which feeds do not always keep unique. */
static Match match_by_id(const VersionPair *pair, bool same_identity)
{
    const Sketch *a = pair->a;
    const Sketch *b = pair->b;
    if (both_differ(a->host, b->host))
        return MATCH_CONFLICT;
    if (a->url && a->url == b->url && pair->newcomer->time == pair->stored->time &&
        !are_entries_of_one_page(pair))
        return MATCH_KEY;
    if (!(a->url || has_text(a)) || !(b->url || has_text(b)))
        return MATCH_KEY;
    if (has_text(a) && has_equal_text(pair) &&
        (!both_differ(a->url, b->url) || is_close_in_time(pair)))
        return MATCH_EQUAL;
    if (has_similar_text(pair))
        return MATCH_SIMILAR;
    if (both_differ(a->url, b->url))
        return MATCH_CONFLICT;
    if (!either_has(pair, RECORD_WITHDRAWN))
        return has_text(a) && has_text(b) ? MATCH_CONFLICT : MATCH_SIMILAR;
    bool may_be_other_row =
        !same_identity && either_has(pair, RECORD_ROW_NUMBER) && has_text(a) && has_text(b);
    return may_be_other_row ? MATCH_CONFLICT : MATCH_ID_ONLY;
}

Match rule_match(VersionReader *reader, Version *newcomer, Version *stored)
{
    const RecordVersion *arrived = &newcomer->record;
    bool same_identity = identity_compare(arrived->identity, stored->record.identity) == 0;
    bool same_id =
        arrived->alias && arrived->alias == stored->record.alias && newcomer->time == stored->time;
    if (!same_identity && !same_id)
        return MATCH_NONE;
    if (same_identity && arrived->content == stored->record.content)
        return MATCH_EQUAL;
    if (same_identity && !(arrived->flags & RECORD_GUID))
        return match_by_identity(reader, newcomer, stored);
    /* A change event's id is its row's primary key, but two rows may have one guid. */
    if (arrived->flags & RECORD_TRUSTED && !both_differ(arrived->alias, stored->record.alias))
        return MATCH_KEY;
    VersionPair pair = pair_of(reader, newcomer, stored);
    return match_by_id(&pair, same_identity);
}

/* For two records of one stream. Live records have no line, since they always come in order. */
static bool comes_later(const RecordVersion *newcomer, const RecordVersion *stored)
{
    if (newcomer->line != stored->line || newcomer->flags & RECORD_STREAMED)
        return newcomer->line >= stored->line;
    /* A change event that renames a row withdraws the old name on the line of the new row, but
     * before it. Other records that share a line, as in an array, come in their order. */
    return !(newcomer->flags & RECORD_WITHDRAWN) || !(newcomer->flags & RECORD_TRUSTED) ||
           identity_compare(newcomer->identity, stored->identity) == 0;
}

bool rule_wins(const RecordVersion *newcomer, const RecordVersion *stored, StoryHistory history)
{
    bool withdraws = newcomer->flags & RECORD_WITHDRAWN;
    bool was_withdrawn = stored->flags & RECORD_WITHDRAWN;
    bool is_live = newcomer->flags & RECORD_STREAMED;
    bool was_live = stored->flags & RECORD_STREAMED;
    bool are_stories = !withdraws && !was_withdrawn;
    if (are_stories && newcomer->flags & RECORD_KEEP_FIRST)
        return false;
    int64_t updated = stored->updated ?: history.updated;
    if (newcomer->updated && updated && newcomer->updated != updated)
        return newcomer->updated > updated;
    /* A live copy replaces an equal one from an archive, so that no archive can overwrite it. */
    if (are_stories && newcomer->content == stored->content)
        return is_live && !was_live;
    /* A producer that sends the original again, after a dated update, does not undo the update. */
    if (are_stories && history.repeats && stored->updated && !newcomer->updated)
        return false;
    if (newcomer->stream && newcomer->stream == stored->stream)
        return comes_later(newcomer, stored);
    if (was_withdrawn)
        return withdraws && is_live;
    if (withdraws)
        return true;
    return !history.repeats && (is_live || !was_live || (newcomer->updated && !updated));
}

bool rule_covers(VersionReader *reader, Version *withdrawal, Version *stored)
{
    const RecordVersion *record = &withdrawal->record;
    if (identity_compare(record->identity, stored->record.identity) != 0 ||
        record->alias != stored->record.alias)
        return false;
    if (!record->alias && !(record->flags & RECORD_GUID))
        return true;
    VersionPair pair = pair_of(reader, withdrawal, stored);
    return withdrawal->time == stored->time && pair.a->url == pair.b->url && has_equal_text(&pair);
}
