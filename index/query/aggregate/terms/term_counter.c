#include "index/query/aggregate/terms/term_counter.h"

#include "index/query/match/text/phrase_match.h"
#include "index/query/match/text/words.h"
#include "index/query/remote/codec.h"
#include "index/text/analyser.h"

#define NO_NODE COUNT_TABLE_ABSENT

enum {
    NODE_BITS = 32,
    WORK_PIECE = 4,
    /* Seeking a term in a story is about this many times as fast as reading all its tokens. */
    SEEKING_SPEEDUP = 8,
    /* Looking a term up in a segment takes about as long as reading this many words. */
    LOOK_UP_WORDS = 2000,
    SOUGHT_TERMS_MAX = 512,
};

typedef struct {
    uint32_t first_node; /* the node of terms that start with the token, or NO_NODE */
    bool follows[2];     /* whether a term has it after any gap, and after none */
} TokenUses;

/* What a form is to the trie. A token of the trie is PIECE_TOKEN plus its number. */
enum {
    PIECE_UNKNOWN,
    PIECE_GAP,
    PIECE_INVISIBLE_GAP,
    PIECE_BREAK, /* a seam, or a token that no term has */
    PIECE_TOKEN,
};

typedef struct {
    TermFrequency frequency;
    uint64_t last_story; /* the last story that was counted in its hits */
} NodeCount;

typedef struct {
    const TermCounter *counter;
    Buffer counts; /* a NodeCount for each node; empty while no story has been seen */
    Reservation reservation;
    uint64_t story;  /* how many have been read, which numbers them from 1 */
    uint32_t sought; /* the node of the term that seek_term is counting */
    Buffer forms;    /* of uint32_t, for the field that is being read */
    Buffer open;     /* the uint32_t nodes of the matches that end at the last token */
    Buffer next;     /* room for those that end at the next one */
} PartialCounts;

static void free_query(void *query)
{
    if (query)
        query_unref(query);
}

void term_counter_init(TermCounter *counter)
{
    *counter = (TermCounter){.queries = g_ptr_array_new_with_free_func(free_query)};
    count_table_init(&counter->tokens, sizeof(TokenUses));
    count_table_init(&counter->edges, 0);
}

void term_counter_clear(TermCounter *counter)
{
    g_clear_pointer(&counter->queries, g_ptr_array_unref);
    count_table_clear(&counter->tokens);
    count_table_clear(&counter->edges);
    buffer_clear(&counter->texts);
    buffer_clear(&counter->ends);
    buffer_clear(&counter->counts);
    reservation_clear(&counter->ends_reservation);
    reservation_clear(&counter->counts_reservation);
}

static uint64_t edge_key(uint32_t node, uint32_t token, bool touching)
{
    return (uint64_t)node << NODE_BITS | token << 1 | touching;
}

/* Returns the node that the atom leads to from `node`, which is NO_NODE for the root. */
static uint32_t add_edge(TermCounter *counter, uint32_t node, const Atom *atom,
                         QueryContext *context)
{
    uint32_t next = counter->tokens.count;
    uint32_t token = count_table_add_text(&counter->tokens, atom->term, context);
    if (token == COUNT_TABLE_ABSENT)
        return NO_NODE;
    TokenUses *uses = count_table_value(&counter->tokens, token);
    if (token == next)
        uses->first_node = NO_NODE;
    bool touching = atom->join == JOIN_TOUCHING;
    uint32_t reached =
        count_table_add_integer(&counter->edges, edge_key(node, token, touching), context);
    if (node == NO_NODE)
        uses->first_node = reached;
    else
        uses->follows[touching] = true;
    return reached;
}

/* The parser cuts the term into tokens, so that they are those of the query. A term that it does
 * not take for a phrase has no matches. */
void term_counter_add(TermCounter *counter, const char *term, QueryContext *context)
{
    g_autofree char *quoted = g_strconcat("\"", term, "\"", NULL);
    g_autoptr(Query) query = query_parse(quoted, CORPUS_STORIES, NULL, NULL);
    size_t atoms = query && query->root->kind == NODE_PHRASE ? query->root->atom_count : 0;
    uint32_t node = NO_NODE;
    for (size_t i = 0; i < atoms && query_context_spend(context, WORK_STEP); i++)
        node = add_edge(counter, node, &query->root->atoms[i], context);
    size_t number = BUFFER_COUNT(&counter->ends, uint32_t);
    /* A term that was added before shares that one's node, and must not be counted into it twice.
     */
    bool is_sought = number < SOUGHT_TERMS_MAX && node != NO_NODE;
    for (size_t i = 0; is_sought && i < number; i++)
        is_sought = BUFFER_ITEMS(&counter->ends, uint32_t)[i] != node;
    if (number < SOUGHT_TERMS_MAX)
        g_ptr_array_add(counter->queries, is_sought ? g_steal_pointer(&query) : NULL);
    BUFFER_PUSH(&counter->ends, uint32_t, node);
    bytes_put_text(&counter->texts, term);
    query_context_reserve(context, &counter->ends_reservation,
                          buffer_footprint(counter->ends.length) +
                              buffer_footprint(counter->texts.length));
}

static uint32_t classify(const TermCounter *counter, const Matcher *matcher, uint32_t form)
{
    uint8_t flags = form_flags(&matcher->forms, form);
    if (flags & FORM_TOKEN) {
        uint32_t token = count_table_find_text(&counter->tokens, words_term(matcher, form));
        return token == COUNT_TABLE_ABSENT ? PIECE_BREAK : PIECE_TOKEN + token;
    }
    if (form_is_seam(flags))
        return PIECE_BREAK;
    GString *gap = g_string_truncate(matcher->context->text, 0);
    analyser_fold(form_spelling(&matcher->forms, form), gap);
    return gap->len > 0 ? PIECE_GAP : PIECE_INVISIBLE_GAP;
}

static void count_match(PartialCounts *partial, uint32_t node)
{
    NodeCount *count = BUFFER_ITEMS(&partial->counts, NodeCount) + node;
    count->frequency.hits += count->last_story != partial->story;
    count->frequency.occurrences++;
    count->last_story = partial->story;
}

static void reach(PartialCounts *partial, uint32_t node)
{
    if (node == NO_NODE)
        return;
    count_match(partial, node);
    BUFFER_PUSH(&partial->next, uint32_t, node);
}

/* Continues the open matches with the token, and starts a new one. */
static void read_token(PartialCounts *partial, uint32_t token, bool touches)
{
    const TermCounter *counter = partial->counter;
    const TokenUses *uses = count_table_value(&counter->tokens, token);
    partial->next.length = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&partial->open, uint32_t); i++) {
        uint32_t node = BUFFER_ITEMS(&partial->open, uint32_t)[i];
        for (int touching = false; touching <= touches; touching++)
            if (uses->follows[touching])
                reach(partial,
                      count_table_find_integer(&counter->edges, edge_key(node, token, touching)));
    }
    reach(partial, uses->first_node);
    Buffer spare = partial->open;
    partial->open = partial->next;
    partial->next = spare;
}

/* `pieces` remembers what classify said of each of the segment's forms. */
static void read_field(PartialCounts *partial, const Matcher *matcher, Slice codes,
                       uint32_t *pieces)
{
    partial->forms.length = partial->open.length = 0;
    size_t count = codes_decode(matcher->stoppers, matcher->forms.count, codes, &partial->forms);
    const uint32_t *forms = BUFFER_ITEMS(&partial->forms, uint32_t);
    query_context_spend(matcher->context, count * WORK_PIECE);
    uint32_t previous = PIECE_BREAK;
    bool is_broken = false;
    for (size_t i = 0; i < count; i++) {
        uint32_t piece = pieces[forms[i]];
        if (G_UNLIKELY(piece == PIECE_UNKNOWN))
            piece = pieces[forms[i]] = classify(partial->counter, matcher, forms[i]);
        is_broken |= piece == PIECE_BREAK;
        if (piece >= PIECE_TOKEN) {
            if (is_broken)
                partial->open.length = 0;
            read_token(partial, piece - PIECE_TOKEN, previous != PIECE_GAP);
            is_broken = false;
        }
        previous = piece;
    }
}

static bool allocate_counts(PartialCounts *partial, QueryContext *context)
{
    return query_context_fill_zeros(context, &partial->reservation, &partial->counts,
                                    partial->counter->edges.count * sizeof(NodeCount));
}

static void init(void *partial, const void *counter)
{
    ((PartialCounts *)partial)->counter = counter;
}

static void read_stories(PartialCounts *partial, SegmentSelection *selected)
{
    uint32_t *pieces = ARENA_ZEROS(selected->matcher.arena, uint32_t,
                                   segment_info(selected->matcher.segment)->forms);
    FOR_EACH_STORY (selected, selected->hits, story) {
        const Matcher *matcher = segment_selection_read(selected, story);
        partial->story++;
        read_field(partial, matcher, matcher->codes.title, pieces);
        read_field(partial, matcher, matcher->codes.body, pieces);
    }
}

static bool count_sought(G_GNUC_UNUSED Span match, void *data)
{
    PartialCounts *partial = data;
    count_match(partial, partial->sought);
    return true;
}

static void seek_term(PartialCounts *partial, SegmentSelection *selected, const Query *term)
{
    Matcher matcher;
    matcher_init(&matcher, selected->matcher.context, selected->matcher.arena, term,
                 selected->matcher.segment);
    StorySet holding = selected->hits;
    for (size_t i = 0; i < term->root->atom_count && holding.bound > 0; i++)
        holding = boolean_and_term(&matcher, term->root->atoms[i].term, holding);
    matcher_prepare(&matcher);
    FOR_EACH_STORY (selected, holding, story) {
        matcher_open_story(&matcher, story);
        partial->story++;
        phrases_visit(&matcher, term->root, matcher_text(&matcher), count_sought, partial);
    }
}

/* An upper bound on the share of the segment's stories that have the term. */
static double share_with(const Segment *segment, const Query *term)
{
    uint32_t stories = segment_info(segment)->stories;
    uint32_t fewest = stories;
    for (size_t i = 0; i < term->root->atom_count && fewest > 0; i++) {
        uint32_t found = dictionary_find(segment, term->root->atoms[i].term);
        uint32_t count = found == TERM_NONE ? 0 : dictionary_postings(segment, found).count;
        fewest = MIN(fewest, count);
    }
    return (double)fewest / stories;
}

static bool is_seeking_quicker(const TermCounter *counter, const SegmentSelection *selected)
{
    size_t terms = BUFFER_COUNT(&counter->ends, uint32_t);
    if (terms <= SEEKING_SPEEDUP)
        return true;
    if (terms > MIN(SOUGHT_TERMS_MAX, segment_selection_count_slices(selected, LOOK_UP_WORDS)))
        return false;
    double passes = 0; /* over all of the hits' text */
    for (size_t i = 0; i < terms; i++)
        if (counter->queries->pdata[i])
            passes += share_with(selected->matcher.segment, counter->queries->pdata[i]);
    return passes <= SEEKING_SPEEDUP;
}

static void collect(void *data, SegmentSelection *selected)
{
    PartialCounts *partial = data;
    if (selected->hits.bound == 0 || !allocate_counts(partial, selected->matcher.context))
        return;
    const TermCounter *counter = partial->counter;
    const uint32_t *ends = BUFFER_ITEMS(&counter->ends, uint32_t);
    if (!is_seeking_quicker(counter, selected)) {
        read_stories(partial, selected);
        return;
    }
    for (guint i = 0; i < counter->queries->len; i++) {
        ArenaMark mark = selected->matcher.arena->top;
        partial->sought = ends[i];
        if (counter->queries->pdata[i])
            seek_term(partial, selected, counter->queries->pdata[i]);
        selected->matcher.arena->top = mark;
    }
}

static void merge(void *data, void *other, QueryContext *context)
{
    PartialCounts *partial = data;
    const Buffer *added = &((PartialCounts *)other)->counts;
    if (!allocate_counts(partial, context))
        return;
    for (size_t i = 0; i < BUFFER_COUNT(added, NodeCount); i++) {
        TermFrequency *sum = &BUFFER_ITEMS(&partial->counts, NodeCount)[i].frequency;
        sum->hits += BUFFER_ITEMS(added, NodeCount)[i].frequency.hits;
        sum->occurrences += BUFFER_ITEMS(added, NodeCount)[i].frequency.occurrences;
    }
}

static void finish(void *data, void *answer, QueryContext *context)
{
    const Buffer *counts = &((PartialCounts *)data)->counts;
    TermCounter *counter = answer;
    counter->counts.length = 0;
    if (!query_context_fill_zeros(context, &counter->counts_reservation, &counter->counts,
                                  counter->edges.count * sizeof(TermFrequency)))
        return;
    TermFrequency *results = BUFFER_ITEMS(&counter->counts, TermFrequency);
    for (size_t i = 0; i < BUFFER_COUNT(counts, NodeCount); i++)
        results[i] = BUFFER_ITEMS(counts, NodeCount)[i].frequency;
}

static void clear(void *data)
{
    PartialCounts *partial = data;
    buffer_clear(&partial->counts);
    buffer_clear(&partial->forms);
    buffer_clear(&partial->open);
    buffer_clear(&partial->next);
    reservation_clear(&partial->reservation);
}

static const Collector counts_collector = {
    sizeof(PartialCounts), init, collect, merge, finish, clear};

static void write_parameters(const void *counter, Buffer *request)
{
    bytes_put_slice(request, slice_of_buffer(&((const TermCounter *)counter)->texts));
}

static void free_counter(void *counter)
{
    term_counter_clear(counter);
    g_free(counter);
}

/* The same terms in the same order make a trie with the same nodes. */
static void read_parameters(Aggregation *aggregation, ByteReader *request, ParameterMemory *memory)
{
    TermCounter *counter = g_new(TermCounter, 1);
    term_counter_init(counter);
    aggregation->parameters = memory->owned = counter;
    aggregation->mode = SELECT_HITS;
    memory->free_owned = free_counter;
    ByteReader texts = byte_reader_of(bytes_take_slice(request));
    while (texts.rest.length > 0 && !texts.failed && !memory->context->failure) {
        g_autofree char *term = bytes_take_text(&texts);
        term_counter_add(counter, term ? term : "", memory->context);
    }
    request->failed |= texts.failed || counter->edges.count == 0;
}

static void write_partial(const void *data, Buffer *reply)
{
    const Buffer *counts = &((const PartialCounts *)data)->counts;
    bytes_put_number(reply, counts->length > 0);
    for (size_t i = 0; i < BUFFER_COUNT(counts, NodeCount); i++) {
        bytes_put_number(reply, BUFFER_ITEMS(counts, NodeCount)[i].frequency.hits);
        bytes_put_number(reply, BUFFER_ITEMS(counts, NodeCount)[i].frequency.occurrences);
    }
}

static void add_partial(void *data, ByteReader *reply, QueryContext *context)
{
    PartialCounts *partial = data;
    bool has_counts = bytes_take_flag(reply);
    if (!has_counts || !allocate_counts(partial, context))
        return;
    for (size_t i = 0; i < partial->counter->edges.count; i++) {
        TermFrequency *sum = &BUFFER_ITEMS(&partial->counts, NodeCount)[i].frequency;
        sum->hits += bytes_take_sum(reply);
        sum->occurrences += bytes_take_sum(reply);
    }
}

const CollectorCodec term_counter_codec = {&counts_collector, write_parameters, read_parameters,
                                           write_partial, add_partial};

bool term_counter_run(TermCounter *counter, QueryContext *context, const Snapshot *snapshot,
                      const Selection *selection)
{
    Aggregation counting = {&counts_collector, counter, snapshot, selection, SELECT_HITS};
    return counter->edges.count == 0 ? !context->failure
                                     : aggregation_run(&counting, context, counter);
}

TermFrequency term_counter_result(const TermCounter *counter, size_t term)
{
    uint32_t node = BUFFER_ITEMS(&counter->ends, uint32_t)[term];
    return node == NO_NODE ? (TermFrequency){0}
                           : BUFFER_ITEMS(&counter->counts, TermFrequency)[node];
}
