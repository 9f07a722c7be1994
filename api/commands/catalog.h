/* The commands that a monitor carries out. Each is declared in the file of its subject. */
#pragma once

#include "api/command/command.h"

/* In the order of --help, ending with NULL. */
extern const Command *const catalog_commands[];

bool catalog_offers_over_http(const Command *command);

/* A new string such as "/api/watch/add". */
char *catalog_path(const Command *command);

extern const Command alerts_command;
extern const Command check_command;
extern const Command compact_command;
extern const Command count_command;
extern const Command digest_command;
extern const Command events_command;
extern const Command explain_command;
extern const Command export_command;
extern const Command health_command;
extern const Command ingest_command;
extern const Command lexicon_clear_command;
extern const Command lexicon_ls_command;
extern const Command lexicon_set_command;
extern const Command prune_command;
extern const Command remove_command;
extern const Command ratio_command;
extern const Command replay_command;
extern const Command search_command;
extern const Command snapshot_command;
extern const Command spikes_command;
extern const Command stats_command;
extern const Command storylines_command;
extern const Command tone_command;
extern const Command top_command;
extern const Command trending_command;
extern const Command watch_add_command;
extern const Command watch_import_command;
extern const Command watch_ls_command;
extern const Command watch_overview_command;
extern const Command watch_rm_command;
extern const Command webhook_digest_command;
extern const Command webhook_test_command;
