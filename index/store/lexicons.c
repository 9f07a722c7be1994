/* For each lexicon the file has its name, a NUL, its length in decimal, a NUL, and its bytes. */
#include "index/store/lexicons.h"

#include "base/error.h"
#include "base/threads.h"
#include "index/store/disk.h"
#include "index/store/envelope.h"
#include "index/store/side_file.h"

#define FILE_NAME "lexicons"

enum {
    DECIMAL = 10
};

static void lexicon_free(void *data)
{
    Lexicon *lexicon = data;
    g_free(lexicon->name);
    g_bytes_unref(lexicon->contents);
    g_free(lexicon);
}

GPtrArray *lexicons_new(void)
{
    return g_ptr_array_new_with_free_func(lexicon_free);
}

void lexicons_add(GPtrArray *lexicons, const char *path, Slice contents)
{
    Lexicon lexicon = {g_filename_display_basename(path),
                       g_bytes_new(contents.length ? contents.data : "", contents.length)};
    g_ptr_array_add(lexicons, g_memdup2(&lexicon, sizeof lexicon));
}

GPtrArray *lexicons_load(const char *const *paths, GError **error)
{
    g_autoptr(GPtrArray) lexicons = lexicons_new();
    for (; *paths; paths++) {
        g_autoptr(GBytes) contents = tone_lexicon_load(*paths, error);
        if (!contents)
            return NULL;
        ToneLexicon alone = {*paths, slice_of_bytes(contents)};
        g_autoptr(ToneModel) model = tone_model_with_lexicons(&alone, 1, error);
        if (!model)
            return NULL;
        lexicons_add(lexicons, *paths, alone.bytes);
    }
    return g_steal_pointer(&lexicons);
}

ToneModel *lexicons_model(const GPtrArray *lexicons, GError **error)
{
    g_autofree ToneLexicon *texts = g_new(ToneLexicon, lexicons->len);
    for (guint i = 0; i < lexicons->len; i++) {
        const Lexicon *lexicon = lexicons->pdata[i];
        texts[i] = (ToneLexicon){lexicon->name, slice_of_bytes(lexicon->contents)};
    }
    return tone_model_with_lexicons(texts, lexicons->len, error);
}

/* Returns NULL if no NUL is left. */
static const char *take_string(Slice *rest)
{
    Slice taken;
    return slice_take(rest, strnlen(rest->data, rest->length) + 1, &taken) ? taken.data : NULL;
}

GPtrArray *lexicons_read(const char *directory, GError **error)
{
    g_autoptr(GPtrArray) lexicons = lexicons_new();
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) file = side_file_read(directory, FILE_NAME, &cause);
    if (!file && cause->code != ERROR_NOT_FOUND) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    for (Slice rest = file ? slice_of_bytes(file) : slice_of(""); rest.length;) {
        const char *name = take_string(&rest);
        const char *length = take_string(&rest);
        Slice contents;
        if (!length || !slice_take(&rest, g_ascii_strtoull(length, NULL, DECIMAL), &contents)) {
            g_autofree char *path = g_build_filename(directory, SIDE_FOLDER, FILE_NAME, NULL);
            report_damage(path, "a lexicon is cut short", error);
            return NULL;
        }
        lexicons_add(lexicons, name, contents);
    }
    return g_steal_pointer(&lexicons);
}

bool lexicons_write(const char *directory, const GPtrArray *lexicons, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < lexicons->len; i++) {
        const Lexicon *lexicon = lexicons->pdata[i];
        Slice contents = slice_of_bytes(lexicon->contents);
        g_string_append_printf(text, "%s%c%zu%c", lexicon->name, '\0', contents.length, '\0');
        g_string_append_len(text, contents.data, (gssize)contents.length);
    }
    Slice wanted = {text->str, text->len};
    g_autoptr(GBytes) kept = side_file_read(directory, FILE_NAME, NULL);
    return (kept && slice_equal(slice_of_bytes(kept), wanted)) ||
           side_file_write(directory, FILE_NAME, wanted, error);
}

uint64_t lexicons_stamp(const char *directory)
{
    return side_file_stamp(directory, FILE_NAME);
}

ToneModel *lexicons_directory_model(const char *directory, GError **error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static ToneModel *model;
    static uint64_t model_stamp;
    LOCK_GUARD(&lock);
    uint64_t stamp = lexicons_stamp(directory);
    if (!model || stamp != model_stamp) {
        g_autoptr(GPtrArray) lexicons = lexicons_read(directory, error);
        ToneModel *fresh = lexicons ? lexicons_model(lexicons, error) : NULL;
        if (!fresh)
            return NULL;
        tone_model_free(model);
        model = fresh;
        model_stamp = stamp;
    }
    return tone_model_ref(model);
}
