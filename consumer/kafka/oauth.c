#include "consumer/kafka/oauth.h"

#include "base/error.h"
#include "base/threads.h"
#include "consumer/kafka/limits.h"
#include "consumer/kafka/properties.h"

/* librdkafka wants a principal for its own debug lines. Brokers take it from the token. */
#define PRINCIPAL "tidings"

struct OauthRefresher {
    OauthConfig config;
    GStrv extensions; /* names and values in turn, as librdkafka takes them */
    pthread_t thread;
    atomic_bool stopping;
    pthread_cond_t stop_requested;
    GPtrArray *clients; /* of rd_kafka_t */
    OauthToken token;   /* the latest; it has no value until one is read */
    char *failure;      /* why the latest attempt failed, or NULL */
};

/* Guards `refreshers`, and the clients, token and failure of each. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GSList *refreshers;

void oauth_config_clear(OauthConfig *config)
{
    g_free(config->file);
    g_free(config->command);
    g_free(config->extensions);
}

static bool has_valid_token(const OauthRefresher *refresher)
{
    return refresher->token.value && refresher->token.expires_at > oauth_clock();
}

static bool supply(const OauthRefresher *refresher, const OauthToken *token, rd_kafka_t *client,
                   GError **error)
{
    char reason[KAFKA_MESSAGE_SIZE];
    return !rd_kafka_oauthbearer_set_token(client, token->value, token->expires_at, PRINCIPAL,
                                           (const char **)refresher->extensions,
                                           g_strv_length(refresher->extensions), reason,
                                           sizeof reason) ||
           FAIL(error, ERROR_FAILED, "%s", reason);
}

/* Reads a token and hands it to every client. Returns the pause before the next is read. */
static int64_t refresh(OauthRefresher *refresher)
{
    const OauthConfig *config = &refresher->config;
    g_auto(OauthToken) token = {0};
    g_autoptr(GError) error = NULL;
    bool good = config->file ? oauth_token_from_file(config->file, &token, &error)
                             : oauth_token_from_command(config->command, &refresher->stopping,
                                                        &token, &error);
    LOCK_GUARD(&lock);
    for (size_t i = 0; good && i < refresher->clients->len; i++)
        good = supply(refresher, &token, refresher->clients->pdata[i], &error);
    bool was_good = !refresher->failure;
    g_clear_pointer(&refresher->failure, g_free);
    if (!good) {
        refresher->failure = g_strdup_printf(
            "cannot get a token from %s: %s",
            config->file ? OAUTH_FILE_PROPERTY : OAUTH_COMMAND_PROPERTY, error->message);
        if (was_good && refresher->token.value && !atomic_load(&refresher->stopping))
            g_warning("%s; trying again", refresher->failure);
        return OAUTH_RETRY_INTERVAL;
    }
    oauth_token_clear(&refresher->token);
    refresher->token = (OauthToken){g_steal_pointer(&token.value), token.expires_at};
    int64_t pause = MAX((token.expires_at - oauth_clock()) / 2, OAUTH_RETRY_INTERVAL);
    return config->file ? MIN(pause, OAUTH_FILE_INTERVAL) : pause;
}

static void *keep_refreshing(void *data)
{
    OauthRefresher *refresher = data;
    while (!atomic_load(&refresher->stopping)) {
        int64_t pause = refresh(refresher);
        int64_t deadline = g_get_monotonic_time() + pause * G_TIME_SPAN_MILLISECOND;
        LOCK_GUARD(&lock);
        while (!atomic_load(&refresher->stopping) &&
               condition_wait_until(&refresher->stop_requested, &lock, deadline))
            continue;
    }
    return NULL;
}

static GStrv split_extensions(const char *text)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) pairs = g_strsplit(text ? text : "", ",", 0);
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(g_strstrip(*pair), "=", 2);
        if (parts[0])
            g_strv_builder_add_many(words, parts[0], parts[1] ? parts[1] : "", NULL);
    }
    return g_strv_builder_end(words);
}

static OauthRefresher *find_or_start(const OauthConfig *config)
{
    for (GSList *each = refreshers; each; each = each->next) {
        const OauthConfig *other = &((OauthRefresher *)each->data)->config;
        if (!g_strcmp0(other->file, config->file) && !g_strcmp0(other->command, config->command) &&
            !g_strcmp0(other->extensions, config->extensions))
            return each->data;
    }
    OauthRefresher *refresher = g_new(OauthRefresher, 1);
    *refresher = (OauthRefresher){
        .config = {g_strdup(config->file), g_strdup(config->command), g_strdup(config->extensions)},
        .extensions = split_extensions(config->extensions),
        .stop_requested = PTHREAD_COND_INITIALIZER,
        .clients = g_ptr_array_new(),
    };
    refreshers = g_slist_prepend(refreshers, refresher);
    refresher->thread = thread_start("kafka-oauth", keep_refreshing, refresher);
    return refresher;
}

OauthRefresher *oauth_attach(const OauthConfig *config, rd_kafka_t *client)
{
    LOCK_GUARD(&lock);
    OauthRefresher *refresher = find_or_start(config);
    g_ptr_array_add(refresher->clients, client);
    if (has_valid_token(refresher))
        supply(refresher, &refresher->token, client, NULL);
    return refresher;
}

/* Returns whether that was the last client, in which case the thread has been told to stop. */
static bool remove_client(OauthRefresher *refresher, rd_kafka_t *client)
{
    LOCK_GUARD(&lock);
    g_ptr_array_remove(refresher->clients, client);
    if (refresher->clients->len)
        return false;
    refreshers = g_slist_remove(refreshers, refresher);
    atomic_store(&refresher->stopping, true);
    pthread_cond_signal(&refresher->stop_requested);
    return true;
}

void oauth_detach(OauthRefresher *refresher, rd_kafka_t *client)
{
    if (!remove_client(refresher, client))
        return;
    pthread_join(refresher->thread, NULL);
    oauth_config_clear(&refresher->config);
    oauth_token_clear(&refresher->token);
    g_strfreev(refresher->extensions);
    g_ptr_array_unref(refresher->clients);
    g_free(refresher->failure);
    g_free(refresher);
}

char *oauth_explain(OauthRefresher *refresher, bool *failed)
{
    LOCK_GUARD(&lock);
    *failed = refresher->failure != NULL;
    if (has_valid_token(refresher))
        return NULL;
    return g_strdup(*failed ? refresher->failure : "still waiting for an OAUTHBEARER token");
}
