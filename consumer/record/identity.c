#include "consumer/record/identity.h"

#include "base/url.h"
#include "consumer/feed/feed.h"
#include "consumer/record/format1.h"
#include "consumer/record/frame.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    /* A spreadsheet or a table that is exported again numbers its rows anew, with at most this many
     * digits. Longer ids, and those with letters, are a story's own. */
    ROW_NUMBER_DIGITS = 9
};

typedef struct {
    Decoder *decoder;
    const JsonNode *object;
    Record *record;
    bool dated;
} IdentityContext;

/* Reads the time of the update. A small number is taken as a revision number, and an unreadable
 * value, such as MySQL's zero date, is ignored. */
static bool read_updated(IdentityContext *reading)
{
    const unsigned decimal = 10;
    Decoder *decoder = reading->decoder;
    Slice written = decoder_role_text(decoder, ROLE_UPDATED);
    int64_t updated = 0;
    TimeStatus status =
        written.length ? time_parse(written, &decoder->time_rules, &updated) : TIME_PARSED;
    if (status == TIME_AMBIGUOUS)
        return decoder_refuse_time(decoder, "in the time of the update, ", written, status);
    if (status == TIME_SMALL_NUMBER) {
        g_autofree char *digits = g_strndup(written.data, written.length);
        /* The digits before an exponent may be far more than a segment's column holds. */
        updated = MIN(g_ascii_strtoll(digits, NULL, decimal), G_MAXINT32);
    }
    reading->record->version.updated = MAX(updated, 0);
    return true;
}

/* The values that an identity is made of, as this release or a format 1 release reads them. */
typedef struct {
    Format1Reading values;
    Slice guid;
    bool is_format1;
} KeySource;

typedef struct {
    Identity identity;
    bool floating;
} Key;

/* Adds the time to the identity, unless it came from --default-time. Such a time can differ in a
 * second replay, which would then duplicate the story. Returns whether it was added. */
static bool add_time(Decoder *decoder, const Format1Reading *values)
{
    int64_t time = GINT64_TO_LE(values->time);
    if (values->dated)
        decoder_identity_add(decoder, (Slice){(const char *)&time, sizeof time});
    return values->dated;
}

static Key default_key(Decoder *decoder, const KeySource *source)
{
    const Format1Reading *values = &source->values;
    decoder_identity_add(decoder, values->source);
    if (source->guid.length) {
        decoder_identity_add(decoder, source->guid);
        return (Key){decoder_identity_finish(decoder), true};
    }
    bool timed = add_time(decoder, values);
    decoder_identity_add(decoder, values->url);
    if (!values->url.length) {
        decoder_identity_add(decoder, values->title);
        decoder_identity_add(decoder, values->body);
    }
    return (Key){decoder_identity_finish(decoder), !timed};
}

static Slice key_part_value(const IdentityContext *reading, const KeyPart *part, bool is_format1)
{
    Decoder *decoder = reading->decoder;
    Slice value =
        decoder_text(decoder, part->path ? field_at(reading->object, part->path, NULL) : NULL);
    if (value.length || part->role == ROLE_COUNT)
        return value;
    if (is_format1)
        return decoder_text(decoder, format1_field(decoder, part->role));
    value = decoder_role_text(decoder, part->role);
    return !value.length && part->role == ROLE_ID ? decoder_role_text(decoder, ROLE_RECORD_ID)
                                                  : value;
}

/* The identity that --key names. */
static Key named_key(const IdentityContext *reading, const KeySource *source)
{
    Decoder *decoder = reading->decoder;
    const GArray *parts = decoder->rules->key;
    bool timed = false;
    for (guint i = 0; i < parts->len; i++) {
        const KeyPart *part = &g_array_index(parts, KeyPart, i);
        if (part->role == ROLE_TIME)
            timed = add_time(decoder, &source->values);
        else
            decoder_identity_add(decoder, key_part_value(reading, part, source->is_format1));
    }
    return (Key){decoder_identity_finish(decoder), !timed};
}

/* A record without its --key is refused, since all such records would replace one another. Source
 * and time alone do not distinguish stories, so if the key has other parts, at least one of those
 * must be present. */
static bool check_named_key(const IdentityContext *reading)
{
    const GArray *parts = reading->decoder->rules->key;
    const KeyPart *missing = NULL;
    for (guint i = 0; i < parts->len; i++) {
        const KeyPart *part = &g_array_index(parts, KeyPart, i);
        if (part->role == ROLE_TIME || part->role == ROLE_SOURCE)
            continue;
        if (key_part_value(reading, part, false).length)
            return true;
        missing = part;
    }
    if (!missing)
        return true;
    g_autofree char *names = fields_list(reading->object);
    return decoder_refuse(reading->decoder, REJECT_FIELDS,
                          "no %s, which --key needs; the fields are: %s",
                          missing->path ? missing->path : role_name(missing->role), names);
}

static Key key_from(const IdentityContext *reading, const KeySource *source)
{
    Decoder *decoder = reading->decoder;
    if (decoder->rules->key->len)
        return named_key(reading, source);
    if (!decoder->event.key.length || source->is_format1)
        return default_key(decoder, source);
    decoder_identity_add(decoder, decoder->event.key);
    return (Key){decoder_identity_finish(decoder), true};
}

static Format1Key read_format1_key(const Record *record)
{
    Decoder *decoder = record->format1.decoder;
    KeySource old = {.guid = decoder_text(decoder, format1_field(decoder, ROLE_ID)),
                     .is_format1 = true};
    format1_read(decoder, record, &old.values);
    IdentityContext reading = {.decoder = decoder, .object = record->format1.object};
    Key key = key_from(&reading, &old);
    Slice *address = old.guid.length ? &old.guid : &old.values.url;
    if (url_host(*address).length)
        *address = url_without_tracking(*address, &decoder->page);
    const JsonNode *id = decoder->fields.nodes[ROLE_RECORD_ID];
    bool has_id = record->version.alias && id->size == 1;
    return (Format1Key){
        .floating = key.floating,
        .identity = key.identity,
        .untracked = key_from(&reading, &old).identity,
        .time = old.values.time,
        .id_name = has_id ? id->key : slice_of(""),
        .id = has_id ? decoder_text(decoder, id) : slice_of(""),
    };
}

static bool is_row_number(Slice id)
{
    for (size_t i = 0; i < id.length; i++) {
        if (!g_ascii_isdigit(id.data[i]))
            return false;
    }
    return id.length <= ROW_NUMBER_DIGITS;
}

/* An `id` means something only among the stories of one source and time, whose hash is `scope`, or
 * among those of one guid. */
static void read_alias(const IdentityContext *reading, uint64_t scope)
{
    Slice id = decoder_role_text(reading->decoder, ROLE_RECORD_ID);
    if (!id.length)
        return;
    RecordVersion *version = &reading->record->version;
    version->alias = (XXH3_64bits_withSeed(id.data, id.length, scope) & RECORD_ALIAS_BITS) ?: 1;
    /* Records with a guid or without a time are sharded by their identity, so an id cannot join two
     * identities. */
    if (!reading->dated || version->flags & RECORD_GUID)
        version->alias = alias_within(version->alias, version->identity);
    version->flags |= is_row_number(id) ? RECORD_ROW_NUMBER : 0;
}

/* Whether the identity starts with the source and the time, as the default one does. */
static bool is_scoped(const IdentityContext *reading, Key key)
{
    const GArray *parts = reading->decoder->rules->key;
    return !key.floating && (!parts->len || (parts->len > 1 &&
                                             g_array_index(parts, KeyPart, 0).role == ROLE_SOURCE &&
                                             g_array_index(parts, KeyPart, 1).role == ROLE_TIME));
}

static void read_keys(const IdentityContext *reading)
{
    Decoder *decoder = reading->decoder;
    Record *record = reading->record;
    KeySource source = {
        .values = {reading->dated, record->time, decoder_role_text(decoder, ROLE_SOURCE),
                   record->url, record->title, record->body},
        .guid = decoder_role_text(decoder, ROLE_ID),
    };
    if (!source.guid.length)
        source.values.url = url_page(record->url, &decoder->page);
    else if (url_host(source.guid).length)
        source.guid = url_page(source.guid, &decoder->page);
    Key key = key_from(reading, &source);
    record->version.identity = key.identity;
    record->version.flags |= key.floating ? RECORD_FLOATING : 0;
    record->format1 = (Format1Source){read_format1_key, decoder, reading->object};

    Slice name = source.values.source;
    uint64_t scope =
        XXH3_64bits_withSeed(name.data, name.length, reading->dated ? (uint64_t)record->time : 0);
    record->shard_key = is_scoped(reading, key) ? scope : 0;
    bool is_named = decoder->rules->key->len || decoder->event.key.length;
    if (is_named || decoder->event.is_change ||
        (source.guid.length && decoder->rules->paths[ROLE_ID]))
        record->version.flags |= RECORD_TRUSTED;
    if (is_named)
        return;
    if (!source.guid.length) {
        read_alias(reading, scope);
        return;
    }
    record->version.flags |= RECORD_GUID;
    if (!decoder->rules->paths[ROLE_ID])
        read_alias(reading, 0);
}

bool identity_is_timeless(const Decoder *decoder)
{
    const GArray *key = decoder->rules->key;
    for (guint i = 0; i < key->len; i++)
        if (g_array_index(key, KeyPart, i).role == ROLE_TIME)
            return false;
    return key->len > 0 || decoder->fields.nodes[ROLE_ID];
}

/* The content hash covers how the record was interpreted, as well as its JSON. So a replay with
 * corrected options replaces the stories that the earlier options produced. */
static uint64_t hash_content(const IdentityContext *reading)
{
    const Record *record = reading->record;
    const JsonNode *const *nodes = reading->decoder->fields.nodes;
    /* An undated story that is polled anew is a repeat, and so keeps the time that it has. */
    uint64_t hash = frame_hash(
        reading->object, reading->dated ? NULL : field_named(reading->object, FIELD_FIRST_POLLED));
    hash = frame_mix(hash, reading->dated ? (uint64_t)record->time : 0);
    for (Role role = ROLE_URL; role <= ROLE_BODY; role++)
        hash = frame_mix(hash, nodes[role] ? nodes[role]->key_hash + nodes[role]->text.length : 0);
    if (reading->decoder->joined)
        hash = frame_mix(hash, record->body.length);
    for (size_t i = 0; i < record->label_count; i++) {
        const Label *label = &record->labels[i];
        hash += XXH3_64bits_withSeed(label->value.data, label->value.length,
                                     XXH3_64bits(label->name.data, label->name.length));
    }
    return hash;
}

bool identity_read(Decoder *decoder, const JsonNode *object, bool dated, Record *record)
{
    IdentityContext reading = {decoder, object, record, dated};
    if (!read_updated(&reading) || !check_named_key(&reading))
        return false;
    read_keys(&reading);
    if (decoder->unavailable & ROLE_BIT(ROLE_TITLE))
        record->version.flags |= RECORD_KEEPS_TITLE;
    if (decoder->unavailable & ROLE_BIT(ROLE_BODY))
        record->version.flags |= RECORD_KEEPS_BODY;
    record->version.content = hash_content(&reading);
    return true;
}
