/* The parameters of an HTTP request. The first byte chooses the command, and the rest is read as a
 * body and as a URL's query. Each is refused as a usage error, or gives values that are valid. */
#include "api/commands/catalog.h"
#include "api/http/form.h"
#include "base/error.h"
#include "tests/fuzz/calls.h"
#include "tests/fuzz/fuzzing.h"

#include <jansson.h>

static size_t command_count;

/* Takes the place of libmicrohttpd's function, with a Slice as the connection. */
int MHD_get_connection_values_n(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                                MHD_KeyValueIteratorN visit, void *context)
{
    const Slice *query = (const Slice *)connection;
    g_autofree char *text = g_strndup(query->data, query->length);
    int count = 0;
    for (char *rest = text; rest; count++) {
        char *value = strsep(&rest, "&");
        char *name = strsep(&value, "=");
        size_t name_size = MHD_http_unescape(name);
        size_t value_size = value ? MHD_http_unescape(value) : 0;
        if (visit(context, kind, name, name_size, value, value_size) == MHD_NO)
            break;
    }
    return count;
}

static void add_to_form(const Parameter *parameter, const char *value, void *form)
{
    g_string_append_printf(form, "%s=%s&", parameter->name, value);
}

static void add_to_object(const Parameter *parameter, const char *value, void *object)
{
    bool several = parameter->flags & PARAMETER_REPEATED;
    json_object_set_new(object, parameter->name,
                        several ? json_pack("[s i n]", value, 1) : json_string(value));
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, char ***arguments)
{
    for (; catalog_commands[command_count]; command_count++) {
        g_autoptr(Arguments) sample = calls_sample_arguments(catalog_commands[command_count]);
        g_autoptr(GString) seed = g_string_append_c(g_string_new(NULL), (char)command_count);
        arguments_visit_request(sample, add_to_form, seed);
        fuzz_add_seed(*arguments, (Slice){seed->str, seed->len});

        json_auto_t *object = json_object();
        arguments_visit_request(sample, add_to_object, object);
        g_autofree char *text = json_dumps(object, JSON_COMPACT);
        g_string_append(g_string_truncate(seed, 1), text);
        fuzz_add_seed(*arguments, (Slice){seed->str, seed->len});
    }
    return 0;
}

static void assert_text(G_GNUC_UNUSED const Parameter *parameter, const char *value,
                        G_GNUC_UNUSED void *context)
{
    g_assert(g_utf8_validate(value, -1, NULL));
}

static void read_form(const Command *command, Slice form, bool in_url)
{
    g_autoptr(Arguments) arguments = arguments_new(command);
    g_autoptr(GError) error = NULL;
    bool read = in_url ? form_read_url((struct MHD_Connection *)&form, arguments, &error)
                       : form_read_body(form, arguments, &error);
    g_assert(read ? !error : error->code == ERROR_USAGE);
    calls_read_arguments(arguments);
    arguments_visit_request(arguments, assert_text, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Slice input = fuzz_input(data, size);
    const Command *command = catalog_commands[fuzz_choose(&input, command_count)];
    read_form(command, input, false);
    read_form(command, input, true);
    return 0;
}
