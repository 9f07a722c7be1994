/* Documentation that is written from the commands' declarations. All strings are new. */
#pragma once

#include "api/command/command.h"

#define HELP_TAGLINE "how much of the news mentions a query, and in what tone"

extern const Command manual_command;
extern const Command completion_command;

char *help_overview(const Command *const *commands);
char *help_for_command(const Command *command);

/* The usage line, such as "ratio QUERY... [OPTIONS]". */
char *help_synopsis(const Command *command);

/* The option as --help lists it, such as "-b, --brokers HOSTS". */
char *help_option_name(const Parameter *parameter);

/* The option's description, with its default and whether it may be repeated. */
char *help_option_text(const Parameter *parameter);

/* Whether --help lists it as an option. */
bool help_is_option(const Parameter *parameter);
