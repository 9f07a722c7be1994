#include "consumer/json/document.h"

#include "base/scan.h"
#include "tests/support/testing.h"

#include <jansson.h>

static json_t *load(Slice text)
{
    return json_loadb(text.data, text.length, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
}

static json_t *random_string(GRand *random)
{
    static const char *const pieces[] = {"a", "\"", "\\", "\n", "é",        "😀",
                                         " ", "}",  ",",  "/",  "long text"};
    g_autoptr(GString) text = g_string_new("");
    for (int count = g_rand_int_range(random, 0, 6); count > 0; count--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return json_string(text->str);
}

static json_t *random_value(GRand *random, int depth)
{
    int kind = g_rand_int_range(random, 0, depth ? 9 : 5);
    if (kind < 2)
        return random_string(random);
    if (kind < 4)
        return kind == 2 ? json_integer((int)g_rand_int(random))
                         : json_real(g_rand_double(random) * 1e30);
    if (kind == 4)
        return g_rand_boolean(random) ? json_null() : json_boolean(g_rand_boolean(random));
    json_t *container = kind < 7 ? json_array() : json_object();
    for (int count = g_rand_int_range(random, 0, 5); count > 0; count--) {
        json_t *key = random_string(random);
        if (json_is_array(container))
            json_array_append_new(container, random_value(random, depth - 1));
        else
            json_object_set_new(container, json_string_value(key), random_value(random, depth - 1));
        json_decref(key);
    }
    return container;
}

static void compare(const JsonNode *node, const json_t *value)
{
    json_t *spelled = load(node->raw);
    assert_true(json_equal(spelled, value));
    json_decref(spelled);
    if (json_is_string(value))
        assert_true(
            slice_equal(node->text, (Slice){json_string_value(value), json_string_length(value)}));
    size_t count = 0;
    FOR_EACH_CHILD (child, node) {
        compare(child, json_is_array(value)
                           ? json_array_get(value, count)
                           : json_object_getn(value, child->key.data, child->key.length));
        count++;
    }
    assert_int_equal(count, json_array_size(value) + json_object_size(value));
}

static char *random_text(GRand *random, json_t **value)
{
    const size_t layouts[] = {JSON_COMPACT, JSON_INDENT(2), JSON_ENSURE_ASCII | JSON_ESCAPE_SLASH};
    *value = random_value(random, 3);
    return json_dumps(*value, JSON_ENCODE_ANY | layouts[g_rand_int_range(random, 0, 3)]);
}

static void nodes_agree_with_jansson(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(Document) document = {0};
    for (int i = 0; i < 2000; i++) {
        json_t *value = NULL;
        g_autofree char *text = random_text(random, &value);
        g_auto(Buffer) padded = {0};
        buffer_append(&padded, text, strlen(text));
        const JsonNode *root = NULL;
        assert_int_equal(document_parse(&document, (Slice){padded.data, padded.length}, &root),
                         DOM_PARSED);
        compare(root, value);
        json_decref(value);
    }
}

static void damage_is_refused_as_jansson_refuses_it(NO_STATE)
{
    static const char damage[] = "\"\\{}[],:0-.x \x01\xff";
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_auto(Document) document = {0};
    size_t refused = 0;
    for (int i = 0; i < 5000; i++) {
        json_t *value = NULL;
        g_autofree char *text = random_text(random, &value);
        json_decref(value);
        g_auto(Buffer) padded = {0};
        buffer_append(&padded, text, strlen(text));
        padded.data[g_rand_int_range(random, 0, padded.length)] =
            damage[g_rand_int_range(random, 0, strlen(damage))];
        json_error_t error;
        value = json_loadb(padded.data, padded.length, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
        bool tolerated = !value && (json_error_code(&error) == json_error_numeric_overflow ||
                                    json_error_code(&error) == json_error_null_byte_in_key ||
                                    strstr(error.text, "invalid Unicode"));
        const JsonNode *root = NULL;
        DomStatus status = document_parse(&document, (Slice){padded.data, padded.length}, &root);
        if (!tolerated)
            assert_int_equal(status, value ? DOM_PARSED : DOM_MALFORMED);
        refused += status == DOM_MALFORMED;
        json_decref(value);
    }
    assert_true(refused > 1000);
}

static void the_vector_scan_agrees_with_the_plain_one(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    char bytes[200];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)g_rand_int_range(random, 100, 200);
    for (const char *at = bytes; at < bytes + sizeof bytes; at++)
        for (const char *end = at; end <= bytes + sizeof bytes; end++)
            assert_ptr_equal(scan_for(at, end, 'e', 'x', '\xa0'),
                             scan_for_plain(at, end, 'e', 'x', '\xa0'));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_agree_with_jansson),
        cmocka_unit_test(damage_is_refused_as_jansson_refuses_it),
        cmocka_unit_test(the_vector_scan_agrees_with_the_plain_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
