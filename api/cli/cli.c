#include "api/cli/cli.h"

#include "api/cli/dispatch.h"
#include "api/cli/help.h"
#include "api/cli/offered.h"
#include "api/cli/settings.h"
#include "api/cli/words.h"
#include "api/commands/catalog.h"
#include "sink/log.h"

#include <errno.h>
#include <signal.h>

static void offer(GPtrArray *all, const Command *const *commands)
{
    for (; *commands; commands++)
        if (!((*commands)->flags & COMMAND_HTTP_ONLY))
            g_ptr_array_add(all, (gpointer)*commands);
}

static void print(Terminal *terminal, const char *text)
{
    Output output = terminal_output(terminal);
    output.write(output.context, CHANNEL_RESULT, slice_of(text));
}

static void refuse(const Command *command, const GError *error, CallOutcome *outcome)
{
    outcome->status = EXIT_USAGE;
    outcome->message = g_strdup_printf("%s\nTry 'tidings %s%s--help'.", error->message,
                                       command ? command->name : "", command ? " " : "");
}

static void run_words(GPtrArray *words, Terminal *terminal, CallOutcome *outcome)
{
    const Command *const *offered = offered_commands();
    if (words->len && strcmp(words->pdata[0], "help") == 0)
        words->pdata[0] = "--help";
    g_autoptr(GError) error = NULL;
    const Command *command = words_take_command(words, offered, &error);
    bool wants_help = words_have_flag(words, "help", 'h');
    if (error) {
        refuse(NULL, error, outcome);
    } else if (!command && words_have_flag(words, "version", 'V')) {
        print(terminal, "tidings " TIDINGS_VERSION "\n");
    } else if (wants_help || !command) {
        g_autofree char *help = command ? help_for_command(command) : help_overview(offered);
        if (wants_help)
            print(terminal, help);
        else
            *outcome = (CallOutcome){true, EXIT_USAGE,
                                     g_strconcat("give a command\n\n", g_strchomp(help), NULL)};
    } else {
        g_autoptr(Arguments) arguments = arguments_new(command);
        if (!words_parse(words, arguments, &error) || !settings_apply(arguments, offered, &error) ||
            !arguments_check(arguments, false, &error)) {
            refuse(command, error, outcome);
            return;
        }
        log_install(arguments_flag(arguments, "verbose"));
        terminal_describe(arguments);
        dispatch(arguments, terminal, outcome);
    }
}

int cli_main(int argc, char **argv, const Command *const *own_commands)
{
    /* With SIGPIPE ignored, a write to a closed pipe fails, and the writer reports it. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    g_autoptr(GPtrArray) commands = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    offer(commands, own_commands);
    offer(commands, catalog_commands);
    offer(commands, (const Command *const[]){&manual_command, &completion_command, NULL});
    offered_set((const Command *const *)commands->pdata);

    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (int i = 1; i < argc; i++)
        g_ptr_array_add(words, argv[i]);
    Terminal terminal = {0};
    g_auto(CallOutcome) outcome = {0};
    run_words(words, &terminal, &outcome);
    log_progress("");

    /* A reader that closes the pipe early, as head does, has all it wanted, so this is no error. */
    if (terminal.failure == EPIPE)
        return EXIT_DONE;
    if (terminal.failure) {
        call_outcome_clear(&outcome);
        outcome.status = EXIT_FAILED;
        outcome.message =
            g_strdup_printf("cannot write the result: %s", g_strerror(terminal.failure));
    }
    if (outcome.message)
        log_say(outcome.message);
    return (int)outcome.status;
}
