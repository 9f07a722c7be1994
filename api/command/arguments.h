/* The values given for a command's parameters. Each is checked as it is added, so reading one
 * cannot fail. Asking for a name that the command does not declare gives the empty answer. */
#pragma once

#include "api/command/parameter.h"

typedef struct Arguments Arguments;
struct Command;

Arguments *arguments_new(const struct Command *command);
void arguments_free(Arguments *arguments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arguments, arguments_free)

const struct Command *arguments_command(const Arguments *arguments);

/* Borrows the command's parameters, as command_parameters lists them. */
const GPtrArray *arguments_parameters(const Arguments *arguments);

/* NULL if the command has no such parameter. */
const Parameter *arguments_parameter(const Arguments *arguments, const char *name);

/* Appends to a repeated parameter, and replaces the value of any other. Fails with ERROR_USAGE. */
bool arguments_add(Arguments *arguments, const char *name, const char *value, GError **error);

/* Works as arguments_add does, for a value that the user typed for this call, and not in a variable
 * or a file. A second value that would replace the first is refused, unless it only changes the
 * display. */
bool arguments_add_typed(Arguments *arguments, const char *name, const char *value, GError **error);

void arguments_remove(Arguments *arguments, const char *name);

/* Fails with ERROR_USAGE if a required parameter has no value, or a typed one would have no effect.
 * Removes any other value that would have none. A request needs no local ones. */
bool arguments_check(Arguments *arguments, bool requested, GError **error);

/* Whether the value came from the command line or a request. */
bool arguments_typed(const Arguments *arguments, const char *name);

/* Whether the user gave a value, by any means. */
bool arguments_given(const Arguments *arguments, const char *name);

/* Whether the user gave a value, and the command does not ignore that parameter. */
bool arguments_in_effect(const Arguments *arguments, const char *name);

/* Returns the value given, or else the default, or else NULL. */
const char *arguments_text(const Arguments *arguments, const char *name);

/* Returns the values given, in an array that ends with NULL and may be empty. */
const char *const *arguments_list(const Arguments *arguments, const char *name);

bool arguments_flag(const Arguments *arguments, const char *name);

/* An integer, a duration in milliseconds or a size in bytes; 0 if there is no value or default. */
int64_t arguments_integer(const Arguments *arguments, const char *name);

/* The position of the value among a choice's words; -1 if there is no value or default. */
int arguments_choice(const Arguments *arguments, const char *name);

/* Visits each value given for a parameter that belongs in a request to a monitor. */
typedef void (*ArgumentVisitor)(const Parameter *parameter, const char *value, void *context);
void arguments_visit_request(const Arguments *arguments, ArgumentVisitor visit, void *context);

/* Works as arguments_add_typed does, for a value that came in a request. A request may not set a
 * local parameter. */
bool arguments_add_requested(Arguments *arguments, const char *name, const char *value,
                             GError **error);

/* Prefixes the error with --NAME, unless it names that option already. Returns false. */
bool blame_option(const char *name, GError **error);
