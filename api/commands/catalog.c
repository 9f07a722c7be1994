#include "api/commands/catalog.h"

const Command *const catalog_commands[] = {
    &replay_command,         &ingest_command,         &ratio_command,
    &count_command,          &search_command,         &top_command,
    &trending_command,       &storylines_command,     &spikes_command,
    &explain_command,        &tone_command,           &lexicon_set_command,
    &lexicon_clear_command,  &lexicon_ls_command,     &watch_add_command,
    &watch_rm_command,       &watch_ls_command,       &watch_import_command,
    &watch_overview_command, &alerts_command,         &digest_command,
    &webhook_test_command,   &webhook_digest_command, &events_command,
    &export_command,         &stats_command,          &health_command,
    &check_command,          &compact_command,        &prune_command,
    &remove_command,         &snapshot_command,       NULL,
};

bool catalog_offers_over_http(const Command *command)
{
    return command->access != ACCESS_NONE && !(command->flags & COMMAND_PRIVATE);
}

char *catalog_path(const Command *command)
{
    return g_strdelimit(g_strconcat("/api/", command->name, NULL), " ", '/');
}
