/* What the tests of the store and of the window share. */
#pragma once

#include "base/error.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/stories.h"
#include "tests/support/testing.h"

/* A test that gets a new directory, as `*state`, on a faulty disk that does not fail yet. */
#define DIRECTORY_TEST(test)                                                                       \
    cmocka_unit_test_setup_teardown(test, directory_set_up, directory_tear_down)
int directory_set_up(void **state);
int directory_tear_down(void **state);

/* Puts scratch directories in memory where there is a place, since thousands of syncs take seconds.
 * The faulty disk still sees each one. Call it first. */
void scratch_prefer_memory(void);

/* These must succeed. */
Store *open_store(const char *directory);
void commit_store(Store *store);
void compact_store(Store *store);

/* Applies a round that only sets a position. */
void set_position(Store *store, const char *key, json_int_t value);

/* Takes `positions`. -1 if it lacks the key. */
json_int_t position_in(json_t *positions, const char *key);

/* As snapshot_titles, for what the newest manifest covers. */
char *committed_titles(const char *directory, GError **error);

void assert_visible(Store *store, const char *titles);
void assert_committed(const char *directory, const char *titles);

/* Also that the message holds `needle`. Clears the error. */
void assert_failure(GError **error, ErrorCode code, const char *needle);

size_t count_files(const char *directory, const char *pattern);

/* The first match, to g_free. */
char *find_file(const char *directory, const char *pattern);

#define SEGMENT_FILES "*/*.segment"
#define SEPTEMBER "2023-09-15T12:00:00Z"
#define NOVEMBER "2023-11-15T12:00:00Z"
