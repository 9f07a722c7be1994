/* The part of stories.h that needs a store or a window. */
#include "tests/support/stories.h"
#include "tests/support/testing.h"

void stories_apply(Store *store, const Story *stories, size_t count)
{
    g_autoptr(GArray) sealed = stories_seal(stories, count);
    assert_true(store_apply(store, &(StoreRound){.segments = sealed}, NULL));
}

static void emit_records(void *data, WindowOutput *output)
{
    GPtrArray *records = data;
    for (size_t i = 0; i < records->len; i++)
        window_record_output(output).record(output, records->pdata[i]);
}

WindowTicket stories_submit(Window *window, const Story *stories, size_t count)
{
    GPtrArray *records = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(records, story_record(&stories[i]));
    WindowBatch batch = {
        .data = records,
        .bytes = count * sizeof(Record),
        .decode = emit_records,
        .release = (GDestroyNotify)g_ptr_array_unref,
        .live = true,
    };
    WindowTicket ticket = 0;
    assert_int_equal(window_submit(window, &batch, WINDOW_FOREVER, &ticket, NULL), WINDOW_ACCEPTED);
    assert_true(window_wait_visible(window, ticket, WINDOW_FOREVER, NULL));
    return ticket;
}
