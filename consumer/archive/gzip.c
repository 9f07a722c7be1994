#include "consumer/archive/gzip.h"

#include "base/error.h"

enum {
    BLOCK_BYTES = 128 << 10,
    WITH_GZIP_HEADER = 16, /* added to zlib's window bits to select the gzip format */
};

static StreamStatus fail(const char *cause, GError **error)
{
    g_set_error(error, TIDINGS_ERROR, ERROR_RECORD, "cannot unpack: %s", cause);
    return STREAM_FAILED;
}

static StreamStatus refill(GzipStream *gzip, GError **error)
{
    gzip->block.length = 0;
    StreamStatus status = stream_read(gzip->from, &gzip->block, BLOCK_BYTES, error);
    gzip->inflater.next_in = (Bytef *)gzip->block.data;
    gzip->inflater.avail_in = (uInt)gzip->block.length;
    return status == STREAM_END && gzip->within_member ? fail("the gzip file is cut short", error)
                                                       : status;
}

static StreamStatus gzip_pull(Stream *stream, Buffer *out, size_t size, GError **error)
{
    GzipStream *gzip = (GzipStream *)stream;
    z_stream *inflater = &gzip->inflater;
    inflater->next_out = buffer_reserve(out, size);
    inflater->avail_out = (uInt)size;
    for (;;) {
        /* Tapes and some downloaders pad a file with zeros. */
        for (; !gzip->within_member && inflater->avail_in && !*inflater->next_in;
             inflater->avail_in--)
            inflater->next_in++;
        gzip->within_member |= inflater->avail_in > 0;
        int result = inflate(inflater, Z_NO_FLUSH);
        if (result == Z_STREAM_END) {
            inflateReset(inflater);
            gzip->within_member = false;
        } else if (result != Z_OK && result != Z_BUF_ERROR) {
            g_autofree char *cause = g_strdup_printf(
                "the gzip file is damaged (%s), and what was read of it may be wrong",
                inflater->msg ? inflater->msg : zError(result));
            return fail(cause, error);
        }
        if (inflater->avail_out < size) {
            out->length += size - inflater->avail_out;
            return STREAM_READ;
        }
        StreamStatus status = inflater->avail_in ? STREAM_READ : refill(gzip, error);
        if (status != STREAM_READ)
            return status;
    }
}

void gzip_stream_init(GzipStream *gzip, Stream *from)
{
    *gzip = (GzipStream){.stream.pull = gzip_pull, .from = from};
    if (inflateInit2(&gzip->inflater, MAX_WBITS + WITH_GZIP_HEADER) != Z_OK)
        g_error("no memory for zlib");
}

void gzip_stream_clear(GzipStream *gzip)
{
    inflateEnd(&gzip->inflater);
    buffer_clear(&gzip->block);
    stream_clear(&gzip->stream);
}
