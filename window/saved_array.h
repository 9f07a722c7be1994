/* Reads and writes a JSON array in a side file of a data directory (index/store/side_file.h). */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* A new array, which is empty if there is no such file. */
json_t *saved_array_read(const char *directory, const char *name, GError **error);

bool saved_array_write(const char *directory, const char *name, const json_t *array,
                       GError **error);
