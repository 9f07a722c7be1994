/* Supplies clients with tokens for SASL OAUTHBEARER. A thread reads the token from a file or a
 * command, hands it to the clients, and reads it again well before it expires. Clients with the
 * same configuration share that thread, so a command runs once for all of them. Any thread may
 * call these functions. Neither a token nor a command appears in any message. */
#pragma once

#include "consumer/kafka/oauth_token.h"

#include <librdkafka/rdkafka.h>

#define OAUTH_FILE_PROPERTY "sasl.oauthbearer.token.file"
#define OAUTH_COMMAND_PROPERTY "sasl.oauthbearer.token.command"
#define OAUTH_EXTENSIONS_PROPERTY "sasl.oauthbearer.extensions"

/* Each member is NULL unless the user has set its property. */
typedef struct {
    char *file;
    char *command;
    char *extensions; /* NAME=VALUE pairs between commas */
} OauthConfig;

void oauth_config_clear(OauthConfig *config);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OauthConfig, oauth_config_clear)

typedef struct OauthRefresher OauthRefresher;

/* Keeps `client` supplied from the configuration's file or command. It does not wait for a token.
 */
OauthRefresher *oauth_attach(const OauthConfig *config, rd_kafka_t *client);

/* Call it before the client is destroyed. */
void oauth_detach(OauthRefresher *refresher, rd_kafka_t *client);

/* Returns a new string that says why there is no valid token, or NULL if there is one. `*failed` is
 * false if the first attempt to get one is still running. */
char *oauth_explain(OauthRefresher *refresher, bool *failed);
