#include "api/http/client.h"

#include "api/command/input.h"
#include "api/commands/catalog.h"
#include "api/http/address.h"
#include "api/http/token.h"
#include "api/limits.h"
#include "base/error.h"
#include "sink/render/paint.h"

#include <curl/curl.h>
#include <jansson.h>

enum {
    CONNECT_SECONDS = 10,
    BAD_REQUEST = 400,
    TOO_LARGE = 413,
    BAD_GATEWAY = 502,
    GATEWAY_TIMEOUT = 504,
};

typedef struct {
    CURL *curl;
    Output output;
    CallOutcome *outcome;
    Buffer received; /* the start of a frame, or all of a reply that is not frames */
} Transfer;

static bool is_framed(const Transfer *transfer)
{
    const char *media_type = NULL;
    curl_easy_getinfo(transfer->curl, CURLINFO_CONTENT_TYPE, &media_type);
    return g_strcmp0(media_type, MEDIA_FRAMES) == 0;
}

static bool deliver_whole_frames(Transfer *transfer)
{
    Slice rest = text_of(&transfer->received);
    while (rest.length >= FRAME_HEADER_BYTES) {
        FrameKind kind = FRAME_END;
        size_t length = 0;
        if (!frame_read_header(rest.data, &kind, &length))
            return false;
        size_t whole = FRAME_HEADER_BYTES + length;
        if (rest.length < whole)
            break;
        if (!frame_deliver(kind, (Slice){rest.data + FRAME_HEADER_BYTES, length}, transfer->output,
                           transfer->outcome))
            return false;
        rest = (Slice){rest.data + whole, rest.length - whole};
    }
    if (rest.length < transfer->received.length)
        memmove(transfer->received.data, rest.data, rest.length);
    transfer->received.length = rest.length;
    return true;
}

static size_t receive(const char *data, size_t size, size_t count, void *context)
{
    Transfer *transfer = context;
    buffer_append(&transfer->received, data, size * count);
    bool goes_on = is_framed(transfer) ? deliver_whole_frames(transfer)
                                       : transfer->received.length <= LIMIT_PARAMETER_BYTES;
    return goes_on ? size * count : 0;
}

typedef struct {
    GString *text;
    const Parameter *blank; /* has an empty value, which the server would drop */
    bool has_format;        /* so the user's --format is left out */
} Form;

static void append_field(const Parameter *parameter, const char *value, void *context)
{
    Form *fields = context;
    GString *form = fields->text;
    if (fields->has_format && g_str_equal(parameter->name, "format"))
        return;
    fields->blank = *value ? fields->blank : parameter;
    g_autofree char *escaped = g_uri_escape_string(value, NULL, FALSE);
    g_string_append_printf(form, "%s%s=%s", form->len ? "&" : "", parameter->name, escaped);
}

/* Explains a reply that is not the monitor's own. */
static const char *explain_status(long status)
{
    switch (status) {
    case TOO_LARGE:
        return "a proxy refuses a body of this size; in nginx, raise client_max_body_size";
    case BAD_GATEWAY:
        return "a proxy cannot reach the monitor";
    case GATEWAY_TIMEOUT:
        return "a proxy gave up waiting for the monitor; in nginx, raise proxy_read_timeout";
    default:
        return "it does not seem to be a Tidings monitor";
    }
}

static bool explain_failure(const Transfer *transfer, CURLcode code, const char *server,
                            GError **error)
{
    long status = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    if (status == 0)
        return FAIL(error, ERROR_FAILED, "cannot reach the monitor at %s: %s", server,
                    curl_easy_strerror(code));
    if (is_framed(transfer))
        return FAIL(error, ERROR_FAILED,
                    "the reply of %s broke off, so the result is incomplete: %s", server,
                    curl_easy_strerror(code));
    Slice body = text_of(&transfer->received);
    json_auto_t *reply = json_loadb(body.data, body.length, 0, NULL);
    const char *message = json_string_value(json_object_get(reply, "error"));
    return FAIL(error, status == BAD_REQUEST ? ERROR_USAGE : ERROR_FAILED, "%s answered %ld: %s",
                server, status, message ? message : explain_status(status));
}

static bool post(GUri *server, const char *url, Slice body, const char *token, Transfer *transfer,
                 GError **error)
{
    CURL *curl = transfer->curl = curl_easy_init();
    if (!curl)
        return FAIL(error, ERROR_FAILED, "cannot start libcurl");
    g_autofree char *authorization = g_strconcat("Authorization: Bearer ", token, NULL);
    struct curl_slist *headers = curl_slist_append(NULL, "Accept: " MEDIA_FRAMES);
    if (token)
        headers = curl_slist_append(headers, authorization);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.length);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.data);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    /* Bypass any proxy for a loopback address: the proxy would reach its own machine, and would see
     * the token. */
    if (address_is_loopback(g_uri_get_host(server)))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    CURLcode code = curl_easy_perform(curl);
    g_autofree char *shown = g_uri_to_string_partial(
        server, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY | G_URI_HIDE_FRAGMENT);
    bool answered = transfer->outcome->known || explain_failure(transfer, code, shown, error);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    buffer_clear(&transfer->received);
    return answered;
}

static GUri *parse_server(const char *text, GError **error)
{
    g_autofree char *full = g_strconcat(strstr(text, "://") ? "" : "http://", text, NULL);
    g_autoptr(GUri) uri = g_uri_parse(full, G_URI_FLAGS_ENCODED, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "";
    if ((strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0) && g_uri_get_host(uri))
        return g_steal_pointer(&uri);
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                "--server: expected a URL such as http://127.0.0.1:8420");
    return NULL;
}

/* `input` is NULL for a command that takes none. `format` replaces the user's, unless it is NULL.
 */
static bool send_call(const Arguments *arguments, const Slice *input, const char *format,
                      Transfer *transfer, GError **error)
{
    g_autoptr(GUri) server = parse_server(arguments_text(arguments, "server"), error);
    g_autofree char *token = NULL;
    if (!server || !token_from(arguments, &token, error))
        return false;
    g_autoptr(GString) form = g_string_new(NULL);
    Form fields = {.text = form};
    if (format)
        append_field(arguments_parameter(arguments, "format"), format, &fields);
    fields.has_format = format != NULL;
    arguments_visit_request(arguments, append_field, &fields);
    if (fields.blank)
        return FAIL(error, ERROR_USAGE, "the value of '%s' is empty", fields.blank->name);
    g_autofree char *base = g_uri_to_string_partial(server, G_URI_HIDE_QUERY | G_URI_HIDE_FRAGMENT);
    g_autofree char *path = catalog_path(arguments_command(arguments));
    g_autofree char *url =
        g_strconcat(base, path + g_str_has_suffix(base, "/"), input ? "?" : NULL, form->str, NULL);
    return post(server, url, input ? *input : slice_of(form->str), token, transfer, error);
}

bool http_call(const Arguments *arguments, const ReplayInputs *inputs, Output output,
               CallOutcome *outcome, GError **error)
{
    g_auto(Buffer) bytes = {0};
    if (inputs && !input_read(inputs, NULL, &bytes, NULL, error))
        return false;
    Slice input = text_of(&bytes);
    return send_call(arguments, inputs ? &input : NULL, NULL,
                     &(Transfer){.output = output, .outcome = outcome}, error);
}

bool http_post_for_json(const Arguments *arguments, Slice input, Output output,
                        CallOutcome *outcome, GError **error)
{
    return send_call(arguments, &input, "json", &(Transfer){.output = output, .outcome = outcome},
                     error);
}
