#include "base/bytes.h"

#include "tests/support/testing.h"

static void numbers_and_texts_come_back_as_they_were_written(NO_STATE)
{
    const int64_t numbers[] = {0, 1, -1, 63, 64, -64, -65, INT32_MAX, INT64_MAX, INT64_MIN};
    g_auto(Buffer) buffer = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        bytes_put_number(&buffer, numbers[i]);
    bytes_put_text(&buffer, "café");
    bytes_put_text(&buffer, NULL);
    bytes_put_key(&buffer, UINT64_MAX);
    ByteReader reader = byte_reader_of(slice_of_buffer(&buffer));
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        assert_int_equal(bytes_take_number(&reader, INT64_MIN, INT64_MAX), numbers[i]);
    g_autofree char *text = bytes_take_text(&reader);
    assert_string_equal(text, "café");
    assert_null(bytes_take_text(&reader));
    assert_false(bytes_are_read(&reader));
    assert_int_equal(bytes_take_key(&reader), UINT64_MAX);
    assert_true(bytes_are_read(&reader));
}

static void a_number_out_of_range_fails_all_later_reads(NO_STATE)
{
    g_auto(Buffer) buffer = {0};
    bytes_put_number(&buffer, 9);
    bytes_put_number(&buffer, 5);
    ByteReader reader = byte_reader_of(slice_of_buffer(&buffer));
    assert_int_equal(bytes_take_number(&reader, 2, 8), 2);
    assert_int_equal(bytes_take_number(&reader, 3, 8), 3);
    assert_true(reader.failed);
}

static void nothing_is_read_past_the_end(NO_STATE)
{
    const char *const messages[] = {"", "\x80", "\x06xy", "\x01",
                                    "\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x02x"};
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++) {
        ByteReader reader = byte_reader_of(slice_of(messages[i]));
        assert_int_equal(bytes_take_slice(&reader).length, 0);
        assert_true(reader.failed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_and_texts_come_back_as_they_were_written),
        cmocka_unit_test(a_number_out_of_range_fails_all_later_reads),
        cmocka_unit_test(nothing_is_read_past_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
