#include "consumer/archive/unpack.h"

#include "base/error.h"
#include "base/scan.h"
#include "consumer/archive/foreign.h"
#include "consumer/archive/gzip.h"
#include "consumer/limits.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

enum {
    SNIFFED_BYTES = 512,
    BLOCK_BYTES = 128 << 10,
};

typedef struct {
    UnpackVisit visit;
    void *context;
} Visitor;

/* Reads an archive through libarchive. `stream` yields the contents of the current member. */
typedef struct {
    Stream stream;
    struct archive *archive;
    Stream *from;
    Buffer block;
    GError *error; /* an error from reading `from`, which libarchive cannot pass on */
} Unpacker;

static bool unpack_within(Stream *stream, const char *name, unsigned depth, const Visitor *visitor,
                          GError **error);

bool unpack_is_hidden(const char *name)
{
    return name[0] == '.' || strcmp(name, "__MACOSX") == 0;
}

bool unpack_is_clutter(const char *path)
{
    static const char *const names[] = {"readme",   "license", "licence",    "copying",
                                        "notice",   "md5sums", "sha256sums", "changelog",
                                        "citation", "thumbs",  "desktop",    NULL};
    static const char *const endings[] = {"md",     "rst", "pdf",  "html",  "png", "jpg",
                                          "jpeg",   "gif", "webp", "svg",   "md5", "sha1",
                                          "sha256", "crc", "py",   "ipynb", "sh",  NULL};
    const char *slash = strrchr(path, '/');
    g_autofree char *name = g_ascii_strdown(slash ? slash + 1 : path, -1);
    char *dot = strrchr(name, '.');
    if (unpack_is_hidden(name) || (dot && g_strv_contains(endings, dot + 1)))
        return true;
    bool data = dot && (strstr(dot, "json") || g_str_has_suffix(dot, "sv"));
    if (dot)
        *dot = '\0';
    return !data && g_strv_contains(names, name);
}

/* Plain text bypasses libarchive, which would copy it, and would wait for a pipe to fill a
 * block. */
static bool is_plain_text(Slice head)
{
    return !scan_has_controls(head) && !slice_starts_with(head, slice_of("BZh"));
}

static la_ssize_t supply_block(struct archive *archive, void *context, const void **block)
{
    Unpacker *unpacker = context;
    StreamStatus status = unpacker->error ? STREAM_FAILED : STREAM_IDLE;
    unpacker->block.length = 0;
    while (status == STREAM_IDLE)
        status = stream_read(unpacker->from, &unpacker->block, BLOCK_BYTES, &unpacker->error);
    *block = unpacker->block.data;
    if (status == STREAM_FAILED)
        archive_set_error(archive, EIO, "cannot read");
    return status == STREAM_FAILED ? ARCHIVE_FATAL : (la_ssize_t)unpacker->block.length;
}

static void report(Unpacker *unpacker, GError **error)
{
    const char *said = archive_error_string(unpacker->archive);
    g_autofree char *cause = g_utf8_make_valid(said ? said : "it is damaged or cut short", -1);
    if (unpacker->error)
        g_propagate_error(error, g_error_copy(unpacker->error));
    else
        g_set_error(error, TIDINGS_ERROR, ERROR_RECORD, "cannot unpack: %s", cause);
}

static StreamStatus member_pull(Stream *stream, Buffer *out, size_t size, GError **error)
{
    Unpacker *unpacker = (Unpacker *)stream;
    la_ssize_t count = archive_read_data(unpacker->archive, buffer_reserve(out, size), size);
    if (count < 0) {
        report(unpacker, error);
        return STREAM_FAILED;
    }
    out->length += (size_t)count;
    return count ? STREAM_READ : STREAM_END;
}

static bool name_error(const char *name, GError **error)
{
    g_prefix_error(error, "%s: ", name);
    return false;
}

static bool visit_file(Stream *stream, const char *name, const Visitor *visitor, GError **error)
{
    return visitor->visit(visitor->context, stream, name, error) || name_error(name, error);
}

static bool unpack_member(Unpacker *unpacker, struct archive_entry *entry, const char *name,
                          unsigned depth, const Visitor *visitor, GError **error)
{
    unpacker->stream.peeked.length = 0;
    if (archive_format(unpacker->archive) == ARCHIVE_FORMAT_RAW) {
        bool was_packed = archive_filter_count(unpacker->archive) > 1;
        return was_packed ? unpack_within(&unpacker->stream, name, depth + 1, visitor, error)
                          : visit_file(&unpacker->stream, name, visitor, error);
    }
    const char *path = archive_entry_pathname(entry);
    g_autofree char *member = g_utf8_make_valid(path ? path : "(unnamed)", -1);
    if (!foreign_check_member(member, error))
        return name_error(name, error);
    if (archive_entry_filetype(entry) != AE_IFREG || unpack_is_clutter(member))
        return true;
    g_autofree char *full_name = g_strconcat(name, "/", member, NULL);
    return unpack_within(&unpacker->stream, full_name, depth + 1, visitor, error);
}

static bool unpack_members(Unpacker *unpacker, const char *name, unsigned depth,
                           const Visitor *visitor, GError **error)
{
    struct archive *archive = unpacker->archive;
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_format_zip_streamable(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    int status = archive_read_open(archive, unpacker, NULL, supply_block, NULL);
    struct archive_entry *entry = NULL;
    /* A warning here is about a member's name or attributes, not its contents. */
    while (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
        if (entry && !unpack_member(unpacker, entry, name, depth, visitor, error))
            return false;
        status = archive_read_next_header(archive, &entry);
    }
    if (status == ARCHIVE_EOF && !unpacker->error)
        return true;
    report(unpacker, error);
    return name_error(name, error);
}

/* Reads a stream to its end. A tar archive ends before the gzip stream around it, so without this
 * the checksum would never be verified. */
static bool drain(Stream *stream, const char *name, GError **error)
{
    g_auto(Buffer) rest = {0};
    StreamStatus status = STREAM_READ;
    for (; status == STREAM_READ || status == STREAM_IDLE; rest.length = 0)
        status = stream_read(stream, &rest, BLOCK_BYTES, error);
    return status == STREAM_END || name_error(name, error);
}

static bool unpack_gzip(Stream *stream, const char *name, unsigned depth, const Visitor *visitor,
                        GError **error)
{
    GzipStream gzip;
    gzip_stream_init(&gzip, stream);
    bool done = unpack_within(&gzip.stream, name, depth + 1, visitor, error) &&
                drain(&gzip.stream, name, error);
    gzip_stream_clear(&gzip);
    return done;
}

static bool unpack_within(Stream *stream, const char *name, unsigned depth, const Visitor *visitor,
                          GError **error)
{
    Slice head;
    if (!stream_peek(stream, SNIFFED_BYTES, &head, error) || !foreign_check_head(head, error))
        return name_error(name, error);
    if (is_plain_text(head))
        return visit_file(stream, name, visitor, error);
    if (depth >= LIMIT_ARCHIVE_DEPTH) {
        g_set_error(error, TIDINGS_ERROR, ERROR_RECORD, "%s: archives are nested more than %d deep",
                    name, LIMIT_ARCHIVE_DEPTH);
        return false;
    }
    if (slice_starts_with(head, slice_of(GZIP_MAGIC)))
        return unpack_gzip(stream, name, depth, visitor, error);
    Unpacker unpacker = {.stream.pull = member_pull, .archive = archive_read_new(), .from = stream};
    bool done = unpack_members(&unpacker, name, depth, visitor, error);
    archive_read_free(unpacker.archive);
    stream_clear(&unpacker.stream);
    buffer_clear(&unpacker.block);
    g_clear_error(&unpacker.error);
    return done;
}

bool unpack(Stream *stream, const char *name, UnpackVisit visit, void *context, GError **error)
{
    return unpack_within(stream, name, 0, &(Visitor){visit, context}, error);
}
