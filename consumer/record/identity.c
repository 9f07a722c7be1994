#include "consumer/record/identity.h"

#include "consumer/record/frame.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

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
        updated = g_ascii_strtoll(digits, NULL, decimal);
    }
    reading->record->version.updated = MAX(updated, 0);
    return true;
}

/* Adds the time to the identity, unless it came from --default-time. Such a time can differ in a
 * second replay, which would then duplicate the story. */
static void identify_by_time(IdentityContext *reading)
{
    int64_t time = GINT64_TO_LE(reading->record->time);
    if (reading->dated) {
        decoder_identity_add(reading->decoder, (Slice){(const char *)&time, sizeof time});
        reading->record->version.flags &= ~RECORD_FLOATING;
    }
}

static void identify_by_default(IdentityContext *reading)
{
    Decoder *decoder = reading->decoder;
    const Record *record = reading->record;
    decoder_identity_add(decoder, decoder_role_text(decoder, ROLE_SOURCE));
    if (decoder->fields.nodes[ROLE_ID]) {
        decoder_identity_add(decoder, decoder_role_text(decoder, ROLE_ID));
        return;
    }
    identify_by_time(reading);
    decoder_identity_add(decoder, record->url);
    if (!record->url.length) {
        decoder_identity_add(decoder, record->title);
        decoder_identity_add(decoder, record->body);
    }
}

/* Builds the identity from --key. A record without its key is refused, since all such records would
 * replace one another. Source and time alone do not distinguish stories, so if the key has other
 * parts, at least one of those must be present. */
static bool identify_by_key(IdentityContext *reading)
{
    Decoder *decoder = reading->decoder;
    const GArray *key = decoder->rules->key;
    const KeyPart *missing = NULL;
    bool found = false;
    for (guint i = 0; i < key->len; i++) {
        const KeyPart *part = &g_array_index(key, KeyPart, i);
        if (part->role == ROLE_TIME) {
            identify_by_time(reading);
            continue;
        }
        Slice value =
            decoder_text(decoder, part->path ? field_at(reading->object, part->path, NULL) : NULL);
        if (!value.length && part->role != ROLE_COUNT)
            value = decoder_role_text(decoder, part->role);
        decoder_identity_add(decoder, value);
        if (part->role != ROLE_SOURCE) {
            found |= value.length > 0;
            missing = part;
        }
    }
    if (found || !missing)
        return true;
    g_autofree char *names = fields_list(reading->object);
    return decoder_refuse(decoder, REJECT_FIELDS, "no %s, which --key needs; the fields are: %s",
                          missing->path ? missing->path : role_name(missing->role), names);
}

static bool read_identity(IdentityContext *reading)
{
    Decoder *decoder = reading->decoder;
    RecordVersion *version = &reading->record->version;
    version->flags |= RECORD_FLOATING;
    decoder->identity.length = 0;
    if (decoder->rules->key->len == 0)
        identify_by_default(reading);
    else if (!identify_by_key(reading))
        return false;
    version->identity = decoder_identity_finish(decoder);
    return true;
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
    uint64_t hash = frame_hash(reading->object);
    hash = frame_mix(hash, reading->dated ? (uint64_t)record->time : 0);
    for (Role role = ROLE_URL; role <= ROLE_BODY; role++)
        hash = frame_mix(hash, nodes[role] ? nodes[role]->key_hash + nodes[role]->text.length : 0);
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
    if (!read_updated(&reading) || !read_identity(&reading))
        return false;
    record->version.content = hash_content(&reading);
    return true;
}
