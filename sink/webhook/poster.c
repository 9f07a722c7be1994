#include "sink/webhook/poster.h"

#include "sink/webhook/limits.h"

#include <curl/curl.h>

#define FIRST_PAUSE (500 * G_TIME_SPAN_MILLISECOND)

/* A Teams connector answers 200 whatever happens, and gives a failure's status after this text. */
#define TEAMS_FAILURE "endpoint returned HTTP error "

enum {
    HTTP_SUCCESS = 200,
    HTTP_REDIRECTION = 300,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_PROXY_UNAUTHORIZED = 407,
    HTTP_TIMEOUT = 408,
    HTTP_GONE = 410,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_SERVER_ERROR = 500,
    KEPT_REPLY_BYTES = 1024,
    ERROR_CODE_BYTES = 50,
    DECIMAL = 10,
};

struct Poster {
    const Destination *destination;
    bool (*is_cancelled)(void *context);
    void *context;
    CURL *curl;
    struct curl_slist *headers;
    GString *reply; /* the start of the last answer's body */
    int64_t next_pause;
};

static size_t keep_reply(const char *data, size_t size, size_t count, void *context)
{
    GString *reply = context;
    g_string_append_len(reply, data, (gssize)MIN(size * count, KEPT_REPLY_BYTES - reply->len));
    return size * count;
}

static int check_progress(void *context, G_GNUC_UNUSED curl_off_t to_receive,
                          G_GNUC_UNUSED curl_off_t received, G_GNUC_UNUSED curl_off_t to_send,
                          G_GNUC_UNUSED curl_off_t sent)
{
    const Poster *poster = context;
    return poster->is_cancelled(poster->context);
}

/* Redirections are not followed: they would turn the POST into a GET, or send it elsewhere. */
Poster *poster_new(const Destination *destination, bool (*is_cancelled)(void *context),
                   void *context)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    Poster *poster = g_new(Poster, 1);
    *poster = (Poster){.destination = destination,
                       .is_cancelled = is_cancelled,
                       .context = context,
                       .curl = curl_easy_init(),
                       .headers = curl_slist_append(NULL, "Content-Type: application/json"),
                       .reply = g_string_new(NULL),
                       .next_pause = FIRST_PAUSE};
    CURL *curl = poster->curl;
    curl_easy_setopt(curl, CURLOPT_URL, destination->url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, poster->headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "tidings/" TIDINGS_VERSION);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)LIMIT_POST_TIME_MS);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, poster->reply);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, poster);
    return poster;
}

void poster_free(Poster *poster)
{
    curl_easy_cleanup(poster->curl);
    curl_slist_free_all(poster->headers);
    g_string_free(poster->reply, TRUE);
    g_free(poster);
    curl_global_cleanup();
}

/* Returns 0 if there was no answer. */
static long read_status(const Poster *poster)
{
    long status = 0;
    curl_easy_getinfo(poster->curl, CURLINFO_RESPONSE_CODE, &status);
    const char *failure = strstr(poster->reply->str, TEAMS_FAILURE);
    if (status == HTTP_SUCCESS && failure && poster->destination->format == &teams_payload)
        return strtol(failure + strlen(TEAMS_FAILURE), NULL, DECIMAL);
    return status;
}

/* An error page may quote the URL, so the body is shown only if it is a code such as Slack's
 * `channel_is_archived`. */
static void describe_answer(const Poster *poster, long status, char problem[POST_PROBLEM_BYTES])
{
    const GString *reply = poster->reply;
    bool is_code = reply->len <= ERROR_CODE_BYTES &&
                   strspn(reply->str, G_CSET_a_2_z "_") == reply->len &&
                   !strstr(poster->destination->url, reply->str);
    g_snprintf(problem, POST_PROBLEM_BYTES, "HTTP status %ld%s%s", status, is_code ? ", " : "",
               is_code ? reply->str : "");
}

/* Whether the answer would be the same for any post: the URL has moved, or is wrong or revoked. */
static bool blames_url(long status)
{
    return (status >= HTTP_REDIRECTION && status < HTTP_BAD_REQUEST) ||
           (status >= HTTP_UNAUTHORIZED && status <= HTTP_PROXY_UNAUTHORIZED) ||
           status == HTTP_GONE;
}

static PostOutcome outcome_of(long status)
{
    if (status >= HTTP_SUCCESS && status < HTTP_REDIRECTION)
        return POST_DELIVERED;
    bool is_transient = status < HTTP_SUCCESS || status >= HTTP_SERVER_ERROR ||
                        status == HTTP_TIMEOUT || status == HTTP_TOO_MANY_REQUESTS;
    return is_transient || blames_url(status) ? POST_AGAIN : POST_REFUSED;
}

static void choose_pause(Poster *poster, PostResult *result)
{
    curl_off_t seconds = 0;
    curl_easy_getinfo(poster->curl, CURLINFO_RETRY_AFTER, &seconds);
    int64_t asked = CLAMP(seconds, 0, LIMIT_RETRY_AFTER / G_TIME_SPAN_SECOND) * G_TIME_SPAN_SECOND;
    result->is_throttled = asked > 0;
    result->pause = MAX(poster->next_pause, asked);
    poster->next_pause = MIN(2 * poster->next_pause, LIMIT_RETRY_PAUSE);
}

PostResult poster_post(Poster *poster, const ChatMessage *message, size_t *next)
{
    size_t end = *next;
    g_autofree char *body = payload_render(poster->destination->format, message, &end);
    g_string_truncate(poster->reply, 0);
    curl_easy_setopt(poster->curl, CURLOPT_POSTFIELDS, body);
    CURLcode code = curl_easy_perform(poster->curl);
    long status = read_status(poster);

    PostResult result = {.outcome = outcome_of(status), .blames_url = blames_url(status)};
    if (result.outcome == POST_DELIVERED)
        *next = end;
    else if (code != CURLE_OK)
        g_strlcpy(result.problem, curl_easy_strerror(code), sizeof result.problem);
    else
        describe_answer(poster, status, result.problem);
    if (result.outcome == POST_AGAIN)
        choose_pause(poster, &result);
    else
        poster->next_pause = FIRST_PAUSE;
    return result;
}
