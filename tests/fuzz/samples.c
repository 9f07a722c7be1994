#include "tests/fuzz/samples.h"

#include "cluster/wire.h"
#include "tests/support/stores.h"

void samples_add_entries(Buffer *entries)
{
    static const Story stories[] = {
        {.id = "a", .title = "Oil rises", .body = "<p>特斯拉 said no.</p>", .source = "Wire"},
        {.time = SEPTEMBER, .title = "Gas falls", .url = "http://example.com/", .industry = "gas"},
        {.id = "a", .title = "Oil soars", .source = "Wire", .updated = 1},
        {.id = "b", .flags = RECORD_WITHDRAWN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(stories); i++) {
        g_autofree Record *record = story_record(&stories[i]);
        record_entries_add_record(entries, record);
    }
    record_entries_add_reject(entries, &(Reject){"time", "no time", "news:0:7", slice_of("{}")});
}

void samples_add_delivery(Buffer *request)
{
    g_auto(Buffer) entries = {0};
    samples_add_entries(&entries);
    wire_write_delivery(&(Slice){entries.data, entries.length}, "{\"file\":[{\"at\":2}]}", request);
}
