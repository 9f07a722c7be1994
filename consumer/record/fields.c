#include "consumer/record/fields.h"

#include "base/scan.h"

enum {
    DEEPEST_GROUP = 2,
    GROUP_PENALTY = 64, /* exceeds any rank, so a top-level field beats a nested one */
    LISTED_BYTES = 600,
    LISTED_NAME_BYTES = 60,
    DECIMAL = 10,
};

NameMeaning name_memo_get(NameMemo *memo, const JsonNode *field)
{
    uint64_t hash = field->key_hash | 1;
    size_t slot = (hash >> 1) % NAME_MEMO_SLOTS;
    for (; memo->slots[slot].hash; slot = (slot + 1) % NAME_MEMO_SLOTS)
        if (memo->slots[slot].hash == hash)
            return memo->slots[slot].meaning;
    if (++memo->count > NAME_MEMO_SLOTS / 2) {
        memset(memo, 0, sizeof *memo);
        return name_meaning(field->key);
    }
    memo->slots[slot].hash = hash;
    return memo->slots[slot].meaning = name_meaning(field->key);
}

static const JsonNode *inner_value(const JsonNode *node, NameMemo *memo)
{
    const JsonNode *best = NULL;
    FOR_EACH_CHILD (child, node) {
        /* xml2js keeps an element's text under an underscore. */
        bool stands_for = node->kind == NODE_ARRAY || slice_equal(child->key, slice_of("_")) ||
                          (name_memo_get(memo, child).traits & NAME_VALUE);
        const JsonNode *value = stands_for ? field_value(child, memo) : NULL;
        if (value && (node->kind == NODE_ARRAY || slice_equal(child->key, slice_of("name"))))
            return value;
        best = best ? best : value;
    }
    return best;
}

const JsonNode *field_value(const JsonNode *node, NameMemo *memo)
{
    if (!node)
        return NULL;
    if (node->size > 1)
        return inner_value(node, memo);
    return slice_trim_start(node->text).length ? node : NULL;
}

const JsonNode *field_named(const JsonNode *object, const char *name)
{
    const JsonNode *found = NULL;
    Slice wanted = slice_of(name);
    FOR_EACH_CHILD (child, object)
        if (slice_equal(child->key, wanted))
            found = child;
    return found;
}

Slice field_text(const JsonNode *object, const char *name)
{
    const JsonNode *field = object ? field_named(object, name) : NULL;
    return field ? field->text : slice_of("");
}

static const JsonNode *follow(const JsonNode *node, Slice path, Buffer *all);

/* Continues along the path from `field`, whose name matched its first `used` bytes. */
static const JsonNode *follow_rest(const JsonNode *field, Slice path, size_t used, Buffer *all)
{
    if (used < path.length)
        return follow(field, slice_after(path, used + 1), all);
    if (all)
        BUFFER_PUSH(all, const JsonNode *, field);
    return field;
}

static const JsonNode *follow_items(const JsonNode *array, Slice path, Buffer *all)
{
    char *end = NULL;
    uint64_t index = g_ascii_strtoull(path.data, &end, DECIMAL);
    bool indexed = end > path.data && (*end == '.' || *end == '\0');
    const JsonNode *first = NULL;
    FOR_EACH_CHILD (item, array) {
        if (indexed && index-- == 0)
            return follow_rest(item, path, (size_t)(end - path.data), all);
        const JsonNode *found = indexed ? NULL : follow(item, path, all);
        first = first ? first : found;
    }
    return first;
}

/* A name may itself hold dots, as the columns of a flattened table do. */
static const JsonNode *follow(const JsonNode *node, Slice path, Buffer *all)
{
    if (node->kind == NODE_ARRAY)
        return follow_items(node, path, all);
    const JsonNode *best = NULL;
    size_t best_score = 0;
    FOR_EACH_CHILD (child, node) {
        size_t length = child->key.length;
        if (length > path.length || (length < path.length && path.data[length] != '.'))
            continue;
        bool exact = slice_starts_with(path, child->key);
        size_t score = 2 * length + exact;
        if (score >= best_score &&
            (exact || g_ascii_strncasecmp(child->key.data, path.data, length) == 0)) {
            best = child;
            best_score = score;
        }
    }
    return best ? follow_rest(best, path, best->key.length, all) : NULL;
}

const JsonNode *field_at(const JsonNode *record, const char *path, Buffer *all)
{
    return follow(record, slice_of(path), all);
}

typedef struct {
    Fields *fields;
    NameMemo *memo;
    unsigned best_rank; /* fields of a lower rank have been passed over */
    unsigned groups;    /* the NameTraits of the objects whose fields count as the record's own */
} FieldSearch;

static bool is_set(const JsonNode *flag)
{
    static const char *const words[] = {"1", "1.0", "true", "t", "yes", "y", NULL};
    return flag && scan_is_any_of(slice_trim(flag->text), words);
}

void fields_add_text(Fields *fields, const JsonNode *field)
{
    if (field && fields->text_count < FIELDS_MOST_TEXTS)
        fields->texts[fields->text_count++] = field;
}

static void consider_field(FieldSearch *search, const JsonNode *field, unsigned roles,
                           const uint8_t *ranks, unsigned depth)
{
    Fields *fields = search->fields;
    /* "published": true is not a time. */
    if (field->kind == NODE_BOOLEAN)
        roles &= ROLE_BIT(ROLE_DELETED);
    const JsonNode *value = field_value(field, search->memo);
    if (value || field->size == 1)
        fields->present |= roles;
    if ((roles & ROLE_BIT(ROLE_DELETED)) && depth == 0)
        fields->withdrawn |= is_set(value);
    for (; value && roles; roles &= roles - 1) {
        Role role = (Role)__builtin_ctz(roles);
        unsigned rank = ranks[role] + depth * GROUP_PENALTY;
        /* If a name is repeated, its last occurrence wins. */
        if (rank >= search->best_rank && (!fields->nodes[role] || rank <= fields->ranks[role])) {
            fields->nodes[role] = field;
            fields->ranks[role] = (uint16_t)rank;
        }
    }
}

/* Debezium's own fields count even if --field names another deletion flag. */
static void note_change_field(Fields *fields, const JsonNode *field)
{
    bool is_flag = slice_equal(field->key, slice_of("__deleted"));
    if (!is_flag && !slice_equal(field->key, slice_of("__op")))
        return;
    fields->is_flattened_change = true;
    fields->withdrawn |= is_flag ? is_set(field) : slice_equal(field->text, slice_of("d"));
}

static void search_object(FieldSearch *search, const JsonNode *object, unsigned wanted,
                          unsigned depth)
{
    Fields *fields = search->fields;
    /* The id, deletion flag and texts of an enclosing thread of posts are the thread's, not the
     * story's. */
    bool is_thread = depth > 0 && slice_equal(object->key, slice_of("thread"));
    if (is_thread)
        wanted &= ~(ROLE_BIT(ROLE_ID) | ROLE_BIT(ROLE_RECORD_ID) | ROLE_BIT(ROLE_DELETED));
    FOR_EACH_CHILD (field, object) {
        NameMeaning meaning = name_memo_get(search->memo, field);
        unsigned roles = meaning.roles & wanted;
        fields->traits |= meaning.traits;
        if (!(meaning.roles & ~ROLE_BIT(ROLE_DELETED)) && field->key.length &&
            field->key.data[0] == '_')
            note_change_field(fields, field);
        if ((meaning.traits & (search->groups | NAME_MORE_TEXT)) && field->kind == NODE_OBJECT) {
            if (depth < DEEPEST_GROUP)
                search_object(search, field, meaning.traits & search->groups ? wanted : 0,
                              depth + 1);
            continue;
        }
        if ((meaning.traits & NAME_LIST) && field->kind == NODE_ARRAY) {
            fields->has_list = true;
            continue;
        }
        if (((meaning.roles & ROLES_OF_TEXT) || (meaning.traits & NAME_SUMMARY)) && !is_thread)
            fields_add_text(fields, field);
        if ((meaning.traits & NAME_UTC_TIME) && (wanted & ROLE_BIT(ROLE_TIME)))
            fields->utc_time = field;
        if ((meaning.traits & NAME_LAST_TEXT) && field->kind == NODE_STRING)
            fields->last_text = field;
        if (roles)
            consider_field(search, field, roles, meaning.ranks, depth);
        else if (!meaning.roles && (field->kind == NODE_STRING || field->size > 1))
            fields->has_other_text = true;
    }
}

static void find_named(Fields *fields, const JsonNode *record, const Rules *rules, NameMemo *memo)
{
    for (unsigned roles = rules->named_roles; roles; roles &= roles - 1) {
        Role role = (Role)__builtin_ctz(roles);
        const JsonNode *field = field_at(record, rules->paths[role], NULL);
        fields->present |= field ? ROLE_BIT(role) : 0;
        fields->nodes[role] = field_value(field, memo) ? field : NULL;
    }
    /* A field that the user made the title is not also the body, nor the reverse. */
    if (fields->nodes[ROLE_TITLE] == fields->nodes[ROLE_BODY])
        fields->nodes[rules->paths[ROLE_BODY] ? ROLE_TITLE : ROLE_BODY] = NULL;
    if (!rules->paths[ROLE_BODY])
        return;
    /* The body is made of the fields that the user names, and no others. */
    fields->nodes[ROLE_SUMMARY] = NULL;
    fields->text_count = 0;
    for (guint i = 0; i < rules->more_bodies->len; i++)
        fields_add_text(fields, field_at(record, rules->more_bodies->pdata[i], NULL));
    fields->present |= fields->text_count ? ROLE_BIT(ROLE_BODY) : 0;
}

bool field_is_placeholder(const JsonNode *value)
{
    static const char *const words[] = {"null", "\\N",  "none", "nan", "na", "n/a",
                                        "#n/a", "<na>", "-",    "#",   NULL};
    return value && value->text.length <= strlen("null") && scan_is_any_of(value->text, words);
}

static void drop_placeholder(Fields *fields, Role role, NameMemo *memo)
{
    if (field_is_placeholder(field_value(fields->nodes[role], memo)))
        fields->nodes[role] = NULL;
}

static void search_record(Fields *fields, const JsonNode *record, const Rules *rules,
                          NameMemo *memo, unsigned groups)
{
    memset(fields, 0, offsetof(Fields, texts));
    fields->groups = (uint16_t)groups;
    FieldSearch search = {.fields = fields, .memo = memo, .groups = groups};
    search_object(&search, record, ~rules->named_roles, 0);
}

/* A record that has no time may be wrapped in an object such as `tweet`. One that is given a time
 * by an option is read as it stands, since its identity would otherwise differ from format 1's. */
static bool may_be_wrapped(const Fields *fields, const Rules *rules)
{
    return (fields->traits & NAME_WRAPPER) && !fields->nodes[ROLE_TIME] && !fields->has_list &&
           !rules->has_default_time && !rules->paths[ROLE_TIME];
}

void fields_find(Fields *fields, const JsonNode *record, const Rules *rules, NameMemo *memo)
{
    search_record(fields, record, rules, memo, NAME_GROUP);
    if (may_be_wrapped(fields, rules)) {
        search_record(fields, record, rules, memo, NAME_GROUP | NAME_WRAPPER);
        if (!fields->nodes[ROLE_TIME] || fields->has_list)
            search_record(fields, record, rules, memo, NAME_GROUP);
    }
    if (rules->named_roles)
        find_named(fields, record, rules, memo);
    /* A placeholder must not become part of an identity, or the stories that share it would replace
     * one another. */
    drop_placeholder(fields, ROLE_URL, memo);
    drop_placeholder(fields, ROLE_ID, memo);
    drop_placeholder(fields, ROLE_RECORD_ID, memo);
    if (fields->nodes[ROLE_DELETED])
        fields->withdrawn |= is_set(field_value(fields->nodes[ROLE_DELETED], memo));
}

const JsonNode *fields_format1(const Fields *fields, Role role)
{
    if (fields->replaced & ROLE_BIT(role))
        return fields->format1_nodes[role];
    return fields->ranks[role] < RANK_AFTER_FORMAT_1 ? fields->nodes[role] : NULL;
}

void fields_replace(Fields *fields, Role role, const JsonNode *field)
{
    fields->format1_nodes[role] = fields_format1(fields, role);
    fields->replaced |= ROLE_BIT(role);
    fields->present |= field ? ROLE_BIT(role) : 0;
    fields->nodes[role] = field;
}

void fields_pass_over(Fields *fields, Role role, const JsonNode *record, const Rules *rules,
                      NameMemo *memo)
{
    Fields others = {0};
    FieldSearch search = {.fields = &others,
                          .memo = memo,
                          .best_rank = fields->ranks[role] + 1U,
                          .groups = fields->groups};
    search_object(&search, record, ROLE_BIT(role) & ~rules->named_roles, 0);
    fields_replace(fields, role, others.nodes[role]);
    fields->ranks[role] = others.ranks[role];
}

static void list_name(GString *list, Slice name)
{
    g_autofree char *valid = g_utf8_make_valid(name.data, MIN(name.length, LISTED_NAME_BYTES));
    g_string_append(list, valid);
}

char *fields_list(const JsonNode *record)
{
    GString *list = g_string_new(NULL);
    FOR_EACH_CHILD (field, record) {
        bool nested = field->kind == NODE_OBJECT && field->size > 1;
        const JsonNode *end = field + (nested ? field->size : 1);
        for (const JsonNode *leaf = field + nested; leaf < end; leaf += leaf->size) {
            if (list->len > LISTED_BYTES)
                return g_string_free(g_string_append(list, ", …"), FALSE);
            g_string_append(list, list->len ? ", " : "");
            if (nested) {
                list_name(list, field->key);
                g_string_append_c(list, '.');
            }
            list_name(list, leaf->key);
        }
    }
    return g_string_free(list->len ? list : g_string_append(list, "none"), FALSE);
}
