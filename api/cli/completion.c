/* Scripts that complete commands, options and their choices in a shell. */
#include "api/cli/help.h"
#include "api/cli/offered.h"

typedef enum {
    SHELL_BASH,
    SHELL_ZSH,
    SHELL_FISH,
} Shell;

static char *list_choices(const Parameter *parameter)
{
    return g_strdelimit(g_strdup(parameter->placeholder), "|", ' ');
}

static void append_bash_command(GString *script, const Command *command)
{
    g_autoptr(GPtrArray) parameters = command_parameters(command);
    g_autoptr(GString) options = g_string_new("--help");
    g_string_append_printf(script, "    '%s '*)\n        case $previous in\n", command->name);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        bool option = help_is_option(parameter);
        if (option)
            g_string_append_printf(options, " --%s", parameter->name);
        if (parameter->type != PARAMETER_CHOICE || (parameter->flags & PARAMETER_IGNORED))
            continue;
        g_autofree char *choices = list_choices(parameter);
        g_string_append_printf(script, "        %s%s) words='%s' ;;\n", option ? "--" : "",
                               option ? parameter->name : command->name, choices);
    }
    g_string_append_printf(script,
                           "        *) [[ $current == -* ]] && words='%s' ;;\n        esac ;;\n",
                           options->str);
}

static void append_bash(GString *script)
{
    g_string_append(
        script,
        "_tidings() {\n"
        "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
        "    local typed=\"${COMP_WORDS[*]:1:$((COMP_CWORD - 1))} \" words=\n"
        "    case $typed in\n");
    g_autoptr(GString) names = g_string_new(NULL);
    for (const Command *const *command = offered_commands(); *command; command++) {
        append_bash_command(script, *command);
        g_string_append_printf(names, " '%s'", (*command)->name);
    }
    g_string_append_printf(
        script,
        "    *)\n"
        "        local name\n"
        "        typed=${typed# }\n"
        "        for name in%s; do\n"
        "            [[ $name == \"$typed\"* ]] || continue\n"
        "            name=${name#\"$typed\"}\n"
        "            words+=\" ${name%%%% *}\"\n"
        "        done ;;\n"
        "    esac\n"
        "    # shellcheck disable=SC2207 # no word holds a space, and zsh has no mapfile\n"
        "    COMPREPLY=($(compgen -W \"$words\" -- \"$current\"))\n"
        "}\n"
        "complete -o default -F _tidings tidings\n",
        names->str);
}

static void append_fish_command(GString *script, const Command *command)
{
    g_auto(GStrv) words = g_strsplit(command->name, " ", 2);
    g_autofree char *summary = g_shell_quote(command->summary);
    g_string_append_printf(script, "complete -c tidings -f -n __fish_use_subcommand -a %s",
                           words[0]);
    if (words[1])
        g_string_append_printf(script,
                               "\ncomplete -c tidings -f -n '__fish_seen_subcommand_from %s' -a %s",
                               words[0], words[1]);
    g_string_append_printf(script, " -d %s\n", summary);

    g_autoptr(GPtrArray) parameters = command_parameters(command);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        if (!help_is_option(parameter))
            continue;
        g_autofree char *help = g_shell_quote(parameter->help);
        g_string_append_printf(
            script, "complete -c tidings -n '__fish_seen_subcommand_from %s' -l %s -d %s",
            words[1] ? words[1] : words[0], parameter->name, help);
        if (parameter->type != PARAMETER_FLAG)
            g_string_append(script, parameter->type == PARAMETER_PATH ? " -r" : " -x");
        if (parameter->type == PARAMETER_CHOICE) {
            g_autofree char *choices = list_choices(parameter);
            g_string_append_printf(script, " -a '%s'", choices);
        }
        g_string_append_c(script, '\n');
    }
}

static bool print_completion(Call *call, GError **error)
{
    Shell shell = (Shell)arguments_choice(call->arguments, "shell");
    g_autoptr(GString) script = g_string_new(NULL);
    if (shell == SHELL_ZSH)
        g_string_append(script, "#compdef tidings\nautoload -U +X bashcompinit && bashcompinit\n");
    if (shell != SHELL_FISH)
        append_bash(script);
    else
        for (const Command *const *command = offered_commands(); *command; command++)
            append_fish_command(script, *command);
    return rows_write(call->rows, (Slice){script->str, script->len}, error);
}

static const Parameter parameters[] = {
    {PARAMETER("shell", CHOICE, "bash|zsh|fish", "The shell"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REQUIRED},
    {0},
};

const Command completion_command = {
    .name = "completion",
    .summary = "Print a shell's completion script",
    .groups = PARAMETER_GROUPS(parameters),
    .examples = EXAMPLES({"completion bash > ~/.local/share/bash-completion/completions/tidings",
                          "Install it for yourself"}),
    .handler = print_completion,
};
