#include "consumer/record/rich_text.h"

#include "base/scan.h"

static void append_node(const JsonNode *node, NameMemo *memo, Buffer *out);

/* Telegram splits a message wherever its style changes, even within a word. */
static bool holds_runs(const JsonNode *array)
{
    static const char *const styles[] = {
        "plain", "bold",  "italic",       "underline", "strikethrough", "spoiler",    "code",
        "pre",   "link",  "text_link",    "mention",   "mention_name",  "hashtag",    "cashtag",
        "email", "phone", "custom_emoji", "bank_card", "bot_command",   "blockquote", NULL};
    bool has_style = false;
    FOR_EACH_CHILD (item, array) {
        if (item->kind == NODE_STRING)
            continue;
        if (!scan_is_any_of(field_text(item, "type"), styles) || !field_named(item, "text"))
            return false;
        has_style = true;
    }
    return has_style;
}

static void append_array(const JsonNode *array, NameMemo *memo, Buffer *out)
{
    bool is_one_paragraph = out->length == 0 && holds_runs(array);
    FOR_EACH_CHILD (item, array) {
        Slice run = item->kind == NODE_STRING ? item->text : field_text(item, "text");
        if (is_one_paragraph)
            buffer_append(out, run.data, run.length);
        else
            append_node(item, memo, out);
    }
}

/* Members such as `html` and `text` are the same text in two forms, so only the first is read. */
static void append_object(const JsonNode *object, NameMemo *memo, Buffer *out)
{
    const JsonNode *value = field_value(object, memo);
    size_t start = out->length;
    bool has_body = false;
    FOR_EACH_CHILD (member, object) {
        NameMeaning meaning = name_memo_get(memo, member);
        bool introduces = name_introduces_story(meaning);
        bool is_body = (meaning.roles & ROLE_BIT(ROLE_BODY)) || (meaning.traits & NAME_TEXT_PART) ||
                       member == value;
        size_t before = out->length;
        if ((introduces || (is_body && !has_body)) && member->kind != NODE_NUMBER)
            append_node(member, memo, out);
        has_body |= !introduces && out->length > before;
    }
    if (value && out->length == start)
        append_node(value, memo, out);
}

static void append_node(const JsonNode *node, NameMemo *memo, Buffer *out)
{
    if (node->kind == NODE_ARRAY)
        append_array(node, memo, out);
    else if (node->kind == NODE_OBJECT)
        append_object(node, memo, out);
    else
        rich_text_append(out, "\n\n", slice_trim(node->text));
}

Slice rich_text_read(const JsonNode *field, NameMemo *memo, Buffer *storage)
{
    if (!field || field->size == 1)
        return field ? field->text : slice_of("");
    storage->length = 0;
    append_node(field, memo, storage);
    return storage->length ? (Slice){storage->data, storage->length} : slice_of("");
}

void rich_text_append(Buffer *joined, const char *separator, Slice text)
{
    if (joined->length && text.length)
        buffer_append(joined, separator, strlen(separator));
    buffer_append(joined, text.data, text.length);
}
