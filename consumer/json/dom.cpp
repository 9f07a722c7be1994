/* simdjson's DOM does not give the position of a value in the source, so a cursor moves through the
 * text in step with the walk over the DOM. The text has been validated by then, so the cursor needs
 * no checks. */
#include "consumer/json/dom.h"

#include "index/limits.h"

#define XXH_INLINE_ALL
#include <simdjson.h>
#include <vector>
#include <xxhash.h>

static_assert(DOM_PADDING >= simdjson::SIMDJSON_PADDING);

using simdjson::dom::element;

struct Dom {
    simdjson::dom::parser parser;
    std::vector<JsonNode> nodes;
    size_t count = 0;
    const char *parsed = nullptr;
    const char *spelled = nullptr;
    const char *end = nullptr;
    const char *cursor = nullptr;

    static bool is_filler(char byte)
    {
        return static_cast<unsigned char>(byte) <= ' ' || byte == ',' || byte == ':';
    }

    void skip_filler()
    {
        while (is_filler(*cursor))
            cursor++;
    }

    static bool is_escaped(const char *quote)
    {
        const char *before = quote;
        while (before[-1] == '\\')
            before--;
        return (quote - before) % 2 != 0;
    }

    /* A string's spelling is at least as long as its decoded `length`, and usually no longer, so
     * the search for the closing quote starts there. */
    void skip_string(size_t length)
    {
        cursor += 1 + length;
        while (*cursor != '"' || is_escaped(cursor))
            cursor = static_cast<const char *>(memchr(cursor + 1, '"', end - cursor - 1));
        cursor++;
    }

    void skip_word()
    {
        while (cursor < end && !is_filler(*cursor) && *cursor != '}' && *cursor != ']')
            cursor++;
    }

    bool add_children(element value, unsigned depth)
    {
        if (depth >= LIMIT_RECORD_DEPTH)
            return false;
        cursor++;
        if (value.is_object()) {
            simdjson::dom::object members = value.get_object().value_unsafe();
            for (auto member : members) {
                skip_filler();
                skip_string(member.key.size());
                if (!add(member.value, {member.key.data(), member.key.size()}, depth + 1))
                    return false;
            }
        } else {
            simdjson::dom::array items = value.get_array().value_unsafe();
            for (element item : items)
                if (!add(item, {"", 0}, depth + 1))
                    return false;
        }
        skip_filler();
        cursor++;
        return true;
    }

    __attribute__((always_inline)) bool add(element value, Slice key, unsigned depth)
    {
        size_t index = count++;
        if (index == nodes.size())
            nodes.resize(2 * count);
        skip_filler();
        const char *begin = cursor;
        Slice text = {"", 0};
        NodeKind kind = NODE_NULL;
        bool lossy = false;
        if (value.is_string()) {
            std::string_view string = value.get_string().value_unsafe();
            skip_string(string.size());
            kind = NODE_STRING;
            text = {string.data(), string.size()};
            lossy = parsed != spelled && memcmp(begin, parsed + (begin - spelled), cursor - begin);
        } else if (value.is_object() || value.is_array()) {
            kind = value.is_object() ? NODE_OBJECT : NODE_ARRAY;
            if (!add_children(value, depth))
                return false;
        } else {
            skip_word();
            if (!value.is_null()) {
                kind = value.is_bool() ? NODE_BOOLEAN : NODE_NUMBER;
                text = {begin, static_cast<size_t>(cursor - begin)};
            }
        }
        nodes[index] = {key,
                        XXH3_64bits(key.data, key.length),
                        text,
                        {begin, static_cast<size_t>(cursor - begin)},
                        static_cast<uint32_t>(count - index),
                        static_cast<uint8_t>(kind),
                        lossy};
        return true;
    }
};

Dom *dom_new(void)
{
    return new Dom;
}

void dom_free(Dom *dom)
{
    delete dom;
}

DomStatus dom_parse(Dom *dom, Slice text, const char *spelled, const JsonNode **root)
{
    /* Newer versions of simdjson skip a byte-order mark, which the cursor would not. */
    if (text.length == 0 || static_cast<signed char>(text.data[0]) < 0)
        return DOM_MALFORMED;
    element value;
    simdjson::error_code error = dom->parser.parse(text.data, text.length, false).get(value);
    if (error)
        return error == simdjson::DEPTH_ERROR ? DOM_TOO_DEEP : DOM_MALFORMED;
    dom->count = 0;
    dom->parsed = text.data;
    dom->spelled = dom->cursor = spelled;
    dom->end = spelled + text.length;
    if (!dom->add(value, {"", 0}, 0))
        return DOM_TOO_DEEP;
    *root = dom->nodes.data();
    return DOM_PARSED;
}
