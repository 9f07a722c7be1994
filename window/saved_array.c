#include "window/saved_array.h"

#include "base/error.h"
#include "index/store/side_file.h"

json_t *saved_array_read(const char *directory, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) bytes = side_file_read(directory, name, &cause);
    if (g_error_matches(cause, TIDINGS_ERROR, ERROR_NOT_FOUND))
        return json_array();
    if (!bytes) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    json_auto_t *array =
        json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL);
    if (json_is_array(array))
        return json_incref(array);
    g_set_error(error, TIDINGS_ERROR, ERROR_DAMAGED, "%s/" SIDE_FOLDER "/%s holds no JSON array",
                directory, name);
    return NULL;
}

bool saved_array_write(const char *directory, const char *name, const json_t *array, GError **error)
{
    g_autofree char *text = json_dumps(array, JSON_COMPACT);
    return side_file_write(directory, name, slice_of(text), error);
}
