#include "api/http/reply.h"

#include "base/error.h"

#include <jansson.h>

/* Of the one script in index.html, which has to run when no other file can be found. */
#define INLINE_SCRIPT_HASH "sha256-JF4/F1U6vSbWq5mE0+AWuznrVD2mVipnRjjzyZywX8M="

static const char *const fixed_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self' '" INLINE_SCRIPT_HASH "'; "
     "style-src 'self'; connect-src 'self'; "
     "font-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
     "frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

enum MHD_Result reply_with(struct MHD_Connection *connection, unsigned status,
                           const char *media_type, struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, media_type);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_headers); i++)
        MHD_add_response_header(response, fixed_headers[i][0], fixed_headers[i][1]);
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    /* A client that is turned away must not keep one of the connections. */
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE) {
        MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    }
    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

enum MHD_Result reply_bytes(struct MHD_Connection *connection, unsigned status,
                            const char *media_type, Slice bytes)
{
    return reply_with(
        connection, status, media_type,
        MHD_create_response_from_buffer(bytes.length, (void *)bytes.data, MHD_RESPMEM_MUST_COPY));
}

enum MHD_Result reply_error(struct MHD_Connection *connection, unsigned status, const char *message,
                            const ArgumentFault *fault)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    json_auto_t *body =
        json_pack("{ss ss*}", "error", valid, "parameter", fault ? fault->parameter : NULL);
    if (fault && fault->text)
        json_object_set_new(body, "column", json_integer((json_int_t)fault->column));
    g_autofree char *text = json_dumps(body, JSON_COMPACT);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    return reply_bytes(connection, status, MEDIA_JSON, slice_of(line));
}

unsigned reply_status(const GError *error)
{
    enum {
        UNPROCESSABLE = 422 /* libmicrohttpd's name for it differs between versions */
    };
    switch (error->domain == TIDINGS_ERROR ? error->code : ERROR_FAILED) {
    case ERROR_USAGE:
        return MHD_HTTP_BAD_REQUEST;
    case ERROR_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    case ERROR_CONFLICT:
        return MHD_HTTP_CONFLICT;
    case ERROR_RECORD:
        return UNPROCESSABLE;
    case ERROR_DISK_FULL:
        return MHD_HTTP_INSUFFICIENT_STORAGE;
    case ERROR_FENCED:
    case ERROR_UNAVAILABLE:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}
