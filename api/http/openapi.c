#include "api/http/openapi.h"

#include "api/commands/catalog.h"

#include <jansson.h>

static json_t *describe_value(const Parameter *parameter)
{
    int64_t fallback = 0;
    bool has_fallback =
        parameter->fallback && parameter_parse(parameter, parameter->fallback, &fallback, NULL);
    if (parameter->type == PARAMETER_FLAG)
        return json_pack("{ss}", "type", "boolean");
    if (parameter->type == PARAMETER_INTEGER)
        return json_pack("{ss sI so* so*}", "type", "integer", "minimum",
                         (json_int_t)parameter->minimum, "maximum",
                         parameter->maximum ? json_integer(parameter->maximum) : NULL, "default",
                         has_fallback ? json_integer(fallback) : NULL);
    json_t *choices = NULL;
    if (parameter->type == PARAMETER_CHOICE) {
        g_auto(GStrv) words = g_strsplit(parameter->placeholder, "|", 0);
        choices = json_array();
        for (char **word = words; *word; word++)
            json_array_append_new(choices, json_string(*word));
    }
    return json_pack("{ss so* ss*}", "type", "string", "enum", choices, "default",
                     parameter->fallback);
}

static json_t *describe_parameters(const Command *command)
{
    g_autoptr(GPtrArray) parameters = command_parameters(command);
    json_t *described = json_array();
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        if (parameter->flags & (PARAMETER_LOCAL | PARAMETER_DISPLAY))
            continue;
        json_t *schema = describe_value(parameter);
        if (parameter->flags & PARAMETER_REPEATED)
            schema = json_pack("{ss so}", "type", "array", "items", schema);
        json_array_append_new(
            described, json_pack("{ss ss ss sb so}", "name", parameter->name, "in", "query",
                                 "description", parameter->help, "required",
                                 (parameter->flags & PARAMETER_REQUIRED) && !parameter->unless,
                                 "schema", schema));
    }
    return described;
}

static json_t *describe_rows(const Command *command)
{
    static const char *const types[] = {
        [CELL_TEXT] = "string",   [CELL_TIME] = "string",  [CELL_INTEGER] = "integer",
        [CELL_NUMBER] = "number", [CELL_SHARE] = "number", [CELL_BOOLEAN] = "boolean",
        [CELL_OBJECT] = "object", [CELL_ARRAY] = "array",  [CELL_ANY] = NULL,
    };
    json_t *properties = json_object();
    for (const RowColumn *column = command->columns; column->name; column++) {
        const char *type = types[column->type];
        json_object_set_new(properties, column->name,
                            json_pack("{so* ss* ss}", "type",
                                      type ? json_pack("[ss]", type, "null") : NULL, "format",
                                      column->type == CELL_TIME ? "date-time" : NULL, "description",
                                      column->help));
    }
    return json_pack("{ss s{ss so sb}}", "type", "array", "items", "type", "object", "properties",
                     properties, "additionalProperties",
                     (command->flags & COMMAND_MORE_COLUMNS) != 0);
}

static json_t *describe_replies(const char *media_type, json_t *schema)
{
    return json_pack("{s{ss s{s{so}}} s{ss}}", "200", "description", "The result", "content",
                     media_type, "schema", schema, "default", "$ref",
                     "#/components/responses/Error");
}

static json_t *text_schema(void)
{
    return json_pack("{ss}", "type", "string");
}

static json_t *describe_command(const Command *command)
{
    g_autofree char *id = g_strdelimit(g_strdup(command->name), " ", '_');
    json_t *replies = command->flags & COMMAND_ENDLESS
                          ? describe_replies("text/event-stream", text_schema())
                          : describe_replies(MEDIA_JSON, describe_rows(command));
    json_t *body = command->flags & COMMAND_INPUT
                       ? json_pack("{sb s{s{so}}}", "required", true, "content", "*/*", "schema",
                                   text_schema())
                       : NULL;
    return json_pack("{s{ss ss ss* so so* so}}", command->access == ACCESS_READ ? "get" : "post",
                     "operationId", id, "summary", command->summary, "description",
                     command->description, "parameters", describe_parameters(command),
                     "requestBody", body, "responses", replies);
}

static json_t *describe_paths(void)
{
    static const char *const pages[][2] = {
        {"/healthz", "Whether the monitor is alive; 503 if not"},
        {"/readyz", "Whether it has caught up and takes stories in; 503 if not"},
        {"/metrics", "Measurements in Prometheus's text format"},
    };
    json_t *paths = json_object();
    for (const Command *const *command = catalog_commands; *command; command++) {
        g_autofree char *path = catalog_path(*command);
        if (catalog_offers_over_http(*command))
            json_object_set_new(paths, path, describe_command(*command));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++)
        json_object_set_new(paths, pages[i][0],
                            json_pack("{s{ss so}}", "get", "summary", pages[i][1], "responses",
                                      describe_replies("text/plain", text_schema())));
    return paths;
}

char *openapi_describe(void)
{
    json_t *error = json_pack("{ss s[s] s{so so s{ss}} sb}", "type", "object", "required", "error",
                              "properties", "error", text_schema(), "parameter", text_schema(),
                              "column", "type", "integer", "additionalProperties", false);
    json_t *components =
        json_pack("{s{s{ss s{s{so}}}} s{s{ss ss}}}", "responses", "Error", "description",
                  "What went wrong", "content", MEDIA_JSON, "schema", error, "securitySchemes",
                  "token", "type", "http", "scheme", "bearer");
    /* The server's URL is relative to this document, so it holds under a proxy's sub-path too. */
    json_auto_t *document =
        json_pack("{ss s{ss ss} s[{ss}] s[{} {s[]}] so so}", "openapi", "3.1.0", "info", "title",
                  "Tidings", "version", TIDINGS_VERSION, "servers", "url", "..", "security",
                  "token", "paths", describe_paths(), "components", components);
    return json_dumps(document, JSON_INDENT(1));
}
