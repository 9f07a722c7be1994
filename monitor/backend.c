#include "monitor/backend.h"

#include "base/error.h"

Backend *backend_open(const StorageConfig *storage, const RunningConfig *running, GError **error)
{
    if (storage->must_exist && !backend_check_directory(storage->directory, error))
        return NULL;
    return cluster_metadata_exists(storage->directory)
               ? cluster_backend_open(storage, running, error)
               : local_backend_open(storage, running, error);
}

bool backend_check_directory(const char *directory, GError **error)
{
    return g_file_test(directory, G_FILE_TEST_IS_DIR) ||
           FAIL(error, ERROR_NOT_FOUND,
                "there is no data directory %s; name one with --data, or make one with "
                "'tidings replay' or 'tidings run'",
                directory);
}

WindowConfig backend_window_config(const StorageConfig *storage, const RunningConfig *running)
{
    return (WindowConfig){
        .directory = storage->directory,
        .threads = storage->threads,
        .memory = storage->memory,
        .flush_every = storage->flush_every,
        .retain = storage->retain,
        .one_shot = !running,
        .on_failure = running ? running->on_failure : NULL,
        .context = running ? running->context : NULL,
    };
}
