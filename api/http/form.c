#include "api/http/form.h"

#include "base/error.h"

#include <jansson.h>

/* `value` is NULL for a name without `=`. An empty value is skipped, because browsers send the
 * blank fields of a form too. */
static bool add(Arguments *arguments, const char *name, const char *value, GError **error)
{
    const Parameter *parameter = arguments_parameter(arguments, name);
    if (!value && parameter && parameter->type == PARAMETER_FLAG)
        value = "true";
    if (!value || !*value) {
        if (parameter || !*name)
            return true;
        value = "";
    }
    return arguments_add_requested(arguments, name, value, error);
}

typedef struct {
    Arguments *arguments;
    GError *error;
} UrlReading;

static enum MHD_Result add_from_url(void *context, G_GNUC_UNUSED enum MHD_ValueKind kind,
                                    const char *name, size_t name_size, const char *value,
                                    size_t value_size)
{
    UrlReading *reading = context;
    bool text = g_utf8_validate_len(name, name_size, NULL) &&
                (!value || g_utf8_validate_len(value, value_size, NULL));
    bool added = text ? add(reading->arguments, name, value, &reading->error)
                      : FAIL(&reading->error, ERROR_USAGE, "parameters must be UTF-8 without NULs");
    return added ? MHD_YES : MHD_NO;
}

bool form_read_url(struct MHD_Connection *connection, Arguments *arguments, GError **error)
{
    UrlReading reading = {arguments, NULL};
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, add_from_url, &reading);
    if (reading.error)
        g_propagate_error(error, reading.error);
    return !reading.error;
}

static bool add_scalar(Arguments *arguments, const char *name, const json_t *value, GError **error)
{
    if (json_is_object(value) || json_is_array(value))
        return FAIL(error, ERROR_USAGE, "%s: expected a string, a number, true or false", name);
    if (json_is_string(value) || json_is_null(value))
        return add(arguments, name, json_is_null(value) ? "" : json_string_value(value), error);
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY);
    return add(arguments, name, text, error);
}

static bool read_json(Slice body, Arguments *arguments, GError **error)
{
    json_error_t fault;
    json_auto_t *object = json_loadb(body.data, body.length, JSON_REJECT_DUPLICATES, &fault);
    if (!object)
        return FAIL(error, ERROR_USAGE, "the body is not valid JSON: line %d: %s", fault.line,
                    fault.text);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(object, name, value)
    {
        bool several = json_is_array(value);
        for (size_t i = 0; i < (several ? json_array_size(value) : 1); i++)
            if (!add_scalar(arguments, name, several ? json_array_get(value, i) : value, error))
                return false;
    }
    return true;
}

bool form_read_body(Slice body, Arguments *arguments, GError **error)
{
    while (body.length && g_ascii_isspace(*body.data))
        body = (Slice){body.data + 1, body.length - 1};
    if (body.length == 0)
        return true;
    if (*body.data == '{')
        return read_json(body, arguments, error);
    GUriParamsIter fields;
    g_uri_params_iter_init(&fields, body.data, (gssize)body.length, "&", G_URI_PARAMS_WWW_FORM);
    for (;;) {
        g_autofree char *name = NULL;
        g_autofree char *value = NULL;
        g_autoptr(GError) cause = NULL;
        if (!g_uri_params_iter_next(&fields, &name, &value, &cause))
            return !cause ||
                   FAIL(error, ERROR_USAGE, "the body is neither a form nor a JSON object: %s",
                        cause->message);
        if (!add(arguments, name, value, error))
            return false;
    }
}
