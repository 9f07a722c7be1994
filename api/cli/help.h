/* Documentation that is written from the commands' declarations. All strings are new. */
#pragma once

#include "api/command/command.h"

#define HELP_TAGLINE "how much of the news mentions a query, and in what tone"

/* `manual` and `completion`, ending with NULL. */
extern const Command *const help_commands[];
extern const Command manual_command;
extern const Command completion_command;

char *help_overview(const Command *const *commands);
char *help_for_command(const Command *command);

/* Such as "ratio QUERY... [OPTIONS]". */
char *help_synopsis(const Command *command);

/* Such as "-b, --brokers HOSTS". */
char *help_option_name(const Parameter *parameter);

/* Its help, with its default and whether it repeats. */
char *help_option_text(const Parameter *parameter);

/* Whether --help lists it as an option. */
bool help_is_option(const Parameter *parameter);
