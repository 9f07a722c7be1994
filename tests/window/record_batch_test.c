#include "tests/support/testing.h"
#include "window/record_batch.h"

/* The bytes that release ed8fa20 wrote for `reject`, and for those fields of `record` that it had,
 * in base64. Never change them. */
static const char version_1[] =
    "gQAAAAYAAQJIPYHqigEAAKBYgeqKAQAACAcGBQQDAgELAAAAAAAAAO/NqwAAAAAABwAAAAAAAAAJAAAAT2lsIHJp"
    "c2VzCAAAAEdhcyB0b28uFAAAAGh0dHA6Ly9leGFtcGxlLmNvbS8xAgAAAHt9BgAAAHNvdXJjZQQAAABXaXJlXwAA"
    "AAQAAgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAFAAAAanNvbgAHAAAA"
    "YnJva2VuAAoAAABuZXdzWzBdQDEAAQAAAHs=";

#define TEXT(literal)                                                                              \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

static const Label labels[] = {{TEXT("source"), TEXT("Wire")}};

static const Record record = {
    .time = 1696151453000,
    .version = {{0x0102030405060708, 11},
                0xabcdef,
                1696151460000,
                RECORD_STREAMED | RECORD_KEEPS_BODY,
                .alias = 5,
                .stream = UINT64_MAX,
                .line = 9},
    .title = TEXT("Oil rises"),
    .body = TEXT("Gas too."),
    .url = TEXT("http://example.com/1"),
    .frame = TEXT("{}"),
    .labels = labels,
    .label_count = G_N_ELEMENTS(labels),
    .weight = 7,
    .origin = {"news[0]@", 3},
};

static const Reject reject = {"json", "broken", "news[0]@1", TEXT("{")};

enum {
    VERSION_OFFSET = 4,
    HEADER_BYTES = 8
};

static void expect_record(void *seen, const Record *found)
{
    assert_int_equal(found->time, record.time);
    assert_int_equal(identity_compare(found->version.identity, record.version.identity), 0);
    assert_int_equal(found->version.content, record.version.content);
    assert_int_equal(found->version.updated, record.version.updated);
    assert_int_equal(found->weight, record.weight);
    assert_true(slice_equal(found->title, record.title) && slice_equal(found->body, record.body));
    assert_true(slice_equal(found->url, record.url) && slice_equal(found->frame, record.frame));
    assert_int_equal(found->label_count, 1);
    assert_true(slice_equal(found->labels->name, labels->name));
    assert_true(slice_equal(found->labels->value, labels->value));
    if (version_is_from_format1(&found->version)) {
        assert_int_equal(found->version.flags, RECORD_STREAMED | RECORD_FORMAT1_KEY);
        assert_int_equal(found->version.alias | found->version.line, 0);
        assert_null(found->origin.name);
        g_string_append(seen, "old record;");
        return;
    }
    assert_int_equal(found->version.flags, record.version.flags);
    assert_int_equal(found->version.alias, record.version.alias);
    assert_int_equal(found->version.stream, record.version.stream);
    assert_int_equal(found->version.line, record.version.line);
    assert_string_equal(found->origin.name, record.origin.name);
    assert_int_equal(found->origin.number, record.origin.number);
    g_string_append(seen, "record;");
}

static void expect_reject(void *seen, const Reject *found)
{
    assert_string_equal(found->kind, reject.kind);
    assert_string_equal(found->reason, reject.reason);
    assert_string_equal(found->origin, reject.origin);
    assert_true(slice_equal(found->record, reject.record));
    g_string_append(seen, "reject;");
}

static void assert_holds(Slice packed, uint32_t version, const char *expected)
{
    RecordBatch batch;
    assert_true(record_batch_open(packed, &batch, NULL));
    assert_int_equal(batch.version, version);
    g_autoptr(GString) seen = g_string_new(NULL);
    record_batch_emit(batch, &(RecordOutput){expect_record, expect_reject, seen});
    assert_string_equal(seen->str, expected);
}

/* Packs as much of the record and the reject as fits in `bytes`. */
static Buffer pack(size_t bytes)
{
    g_auto(Buffer) entries = {0};
    record_entries_add_record(&entries, &record);
    record_entries_add_reject(&entries, &reject);
    Slice rest = {entries.data, entries.length};
    Buffer packed = {0};
    record_batch_pack(&rest, bytes, &packed);
    assert_int_equal(packed.length - HEADER_BYTES + rest.length, entries.length);
    return packed;
}

static void a_batch_of_the_first_release_is_read(G_GNUC_UNUSED void **state)
{
    gsize length = 0;
    g_autofree char *bytes = (char *)g_base64_decode(version_1, &length);
    assert_holds((Slice){bytes, length}, 1, "old record;reject;");
}

static void a_batch_holds_the_whole_entries_that_fit(G_GNUC_UNUSED void **state)
{
    g_auto(Buffer) whole = pack(SIZE_MAX);
    g_auto(Buffer) exact = pack(whole.length - HEADER_BYTES);
    g_auto(Buffer) short_by_one = pack(whole.length - HEADER_BYTES - 1);
    g_auto(Buffer) least = pack(0);
    assert_holds((Slice){exact.data, exact.length}, RECORD_BATCH_VERSION, "record;reject;");
    assert_holds((Slice){short_by_one.data, short_by_one.length}, RECORD_BATCH_VERSION, "record;");
    assert_holds((Slice){least.data, least.length}, RECORD_BATCH_VERSION, "record;");
}

static void a_batch_that_ends_within_an_entry_is_refused(G_GNUC_UNUSED void **state)
{
    g_auto(Buffer) whole = pack(SIZE_MAX);
    g_auto(Buffer) first = pack(0);
    for (size_t length = 1; length <= whole.length; length++) {
        g_autofree char *exact = g_memdup2(whole.data, length);
        RecordBatch batch;
        assert_int_equal(record_batch_open((Slice){exact, length}, &batch, NULL),
                         length == HEADER_BYTES || length == first.length ||
                             length == whole.length);
    }
}

static void an_unknown_version_is_refused(G_GNUC_UNUSED void **state)
{
    g_auto(Buffer) packed = pack(SIZE_MAX);
    RecordBatch batch;
    g_autoptr(GError) error = NULL;
    packed.data[VERSION_OFFSET] = RECORD_BATCH_VERSION + 1;
    assert_false(record_batch_open((Slice){packed.data, packed.length}, &batch, &error));
    g_autofree char *named = g_strdup_printf("is of version %d,", RECORD_BATCH_VERSION + 1);
    assert_non_null(strstr(error->message, named));
    packed.data[VERSION_OFFSET] = 0;
    assert_false(record_batch_open((Slice){packed.data, packed.length}, &batch, NULL));
}

static void numbers_that_no_segment_can_hold_are_refused(G_GNUC_UNUSED void **state)
{
    const int64_t cases[][4] = {{INT64_MAX},    {INT64_MIN}, {0, -1},
                                {0, INT64_MAX}, {0, 0, -1},  {0, 0, 0, -1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Record wild = record;
        wild.time = cases[i][0];
        wild.version.updated = cases[i][1];
        wild.version.alias = (uint64_t)cases[i][2];
        wild.version.line = (uint64_t)cases[i][3];
        g_auto(Buffer) entries = {0};
        record_entries_add_record(&entries, &wild);
        RecordBatch batch;
        assert_false(record_batch_open((Slice){entries.data, entries.length}, &batch, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_of_the_first_release_is_read),
        cmocka_unit_test(a_batch_holds_the_whole_entries_that_fit),
        cmocka_unit_test(a_batch_that_ends_within_an_entry_is_refused),
        cmocka_unit_test(an_unknown_version_is_refused),
        cmocka_unit_test(numbers_that_no_segment_can_hold_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
