#include "consumer/poll/fetcher.h"

#include "consumer/poll/limits.h"
#include "consumer/poll/redirect.h"

#include <curl/curl.h>

#define USER_AGENT "Tidings/" TIDINGS_VERSION " (news monitor; feed reader)"
#define ACCEPT                                                                                     \
    "Accept: application/rss+xml, application/atom+xml, application/feed+json, "                   \
    "application/xml;q=0.9, application/json;q=0.9, */*;q=0.8"
#define REFUSED_REDIRECT "it redirects from a public host to a private address, which is refused"

enum {
    IDLE_CONNECTIONS = 64,
    STATUS_OK = 200,
    STATUS_FIRST_REDIRECT = 300,
    STATUS_NOT_MODIFIED = 304,
    STATUS_FIRST_ERROR = 400,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_GONE = 410,
    STATUS_TOO_MANY = 429,
};

typedef struct {
    FeedFetcher *fetcher;
    const Subscription *feed;
    FeedReply *reply;
    Validators validators;
    int64_t deadline; /* on the monotonic clock, in milliseconds */
    RedirectRule rule;
    unsigned redirects;

    /* The hop that is in progress. */
    HttpUrl url;
    CURL *curl;
    struct curl_slist *headers;
    bool was_refused; /* the rule has kept a connection from being opened */
} Request;

struct FeedFetcher {
    const GPtrArray *feeds;
    int64_t timeout;
    CURLM *multi;
    Request **requests; /* for each feed, or NULL */
    size_t arriving_bytes;
};

Validators validators_copy(const Validators *validators)
{
    return (Validators){g_strdup(validators->etag), g_strdup(validators->last_modified)};
}

void validators_clear(Validators *validators)
{
    g_clear_pointer(&validators->etag, g_free);
    g_clear_pointer(&validators->last_modified, g_free);
}

void feed_reply_free(FeedReply *reply)
{
    g_free(reply->error);
    buffer_clear(&reply->body);
    validators_clear(&reply->validators);
    g_free(reply->charset);
    g_free(reply->base);
    g_free(reply);
}

static size_t receive(const char *data, size_t size, size_t count, void *context)
{
    Request *request = context;
    FeedReply *reply = request->reply;
    size_t length = reply->body.length + size * count;
    if (length > LIMIT_REPLY_BYTES)
        reply->error = g_strdup_printf("the reply is larger than %d MiB", LIMIT_REPLY_BYTES >> 20);
    else if (length > POLL_SMALL_REPLY_BYTES &&
             request->fetcher->arriving_bytes > LIMIT_ARRIVING_BYTES)
        reply->error = g_strdup("too many large replies are arriving at once");
    if (reply->error)
        return 0;
    buffer_append(&reply->body, data, size * count);
    request->fetcher->arriving_bytes += size * count;
    return size * count;
}

/* libcurl calls this for each address that it has resolved, before it connects. */
static curl_socket_t open_socket(void *context, G_GNUC_UNUSED curlsocktype purpose,
                                 struct curl_sockaddr *peer)
{
    Request *request = context;
    if (redirect_rule_allows_peer(&request->rule, &request->url, &peer->addr))
        return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
    request->was_refused = true;
    return CURL_SOCKET_BAD;
}

static struct curl_slist *add_validator(struct curl_slist *list, const char *name,
                                        const char *value)
{
    g_autofree char *header = g_strconcat(name, ": ", value, NULL);
    return value ? curl_slist_append(list, header) : list;
}

static struct curl_slist *list_headers(const Request *request)
{
    const GPtrArray *own = request->feed->headers;
    struct curl_slist *list = NULL;
    bool has_accept = false;
    for (guint i = 0; i < own->len && redirect_keeps_headers(&request->feed->url, &request->url);
         i++) {
        list = curl_slist_append(list, own->pdata[i]);
        has_accept |= g_ascii_strncasecmp(own->pdata[i], "Accept:", strlen("Accept:")) == 0;
    }
    list = add_validator(list, "If-None-Match", request->validators.etag);
    list = add_validator(list, "If-Modified-Since", request->validators.last_modified);
    return has_accept ? list : curl_slist_append(list, ACCEPT);
}

/* libcurl keeps the parsed authorities between connections only if it has a file of them and no
 * folder. Parsing them again takes tens of milliseconds, during which no other feed is served. */
static void choose_authorities(CURL *curl)
{
    const char *file = g_getenv("SSL_CERT_FILE");
    if (!file || !*file)
        file = curl_version_info(CURLVERSION_NOW)->cainfo;
    if (!file)
        return;
    curl_easy_setopt(curl, CURLOPT_CAINFO, file);
    curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
}

static void start_hop(Request *request)
{
    CURL *curl = request->curl = curl_easy_init();
    request->headers = list_headers(request);
    curl_easy_setopt(curl, CURLOPT_URL, request->url.text);
    curl_easy_setopt(curl, CURLOPT_PRIVATE, request);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, request->headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, USER_AGENT);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)MAX(request->deadline - monotonic_ms(), 1));
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise ending a request waits for its name to be resolved, and holds up all the others. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, request);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, request);
    /* A connection that another feed has opened would escape the check of its address. */
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)request->rule.public_only);
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, (long)request->rule.public_only);
    choose_authorities(curl);
    /* A proxy would look for a private host in its own network. */
    if (host_is_private(request->url.host))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_multi_add_handle(request->fetcher->multi, curl);
}

static void end_hop(Request *request)
{
    curl_multi_remove_handle(request->fetcher->multi, request->curl);
    curl_easy_cleanup(request->curl);
    curl_slist_free_all(request->headers);
    request->fetcher->arriving_bytes -= request->reply->body.length;
}

/* Frees the request, and returns its reply. */
static FeedReply *end_request(Request *request)
{
    FeedReply *reply = request->reply;
    end_hop(request);
    request->fetcher->requests[reply->feed] = NULL;
    http_url_clear(&request->url);
    validators_clear(&request->validators);
    g_free(request);
    return reply;
}

/* Borrows a header of the reply, or returns NULL. */
static const char *find_header(const Request *request, const char *name)
{
    struct curl_header *header = NULL;
    return curl_easy_header(request->curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? header->value
               : NULL;
}

static char *copy_validator(const Request *request, const char *name)
{
    const char *value = find_header(request, name);
    bool is_usable = value && *value && strlen(value) <= LIMIT_VALIDATOR_BYTES &&
                     !strpbrk(value, "\r\n") && g_utf8_validate(value, -1, NULL);
    return is_usable ? g_strdup(value) : NULL;
}

static char *copy_charset(const Request *request)
{
    const char *name = strcasestr(find_header(request, "Content-Type") ?: "", "charset=");
    if (!name)
        return NULL;
    name += strlen("charset=");
    name += *name == '"';
    return g_strndup(name, strcspn(name, "\"; "));
}

/* Starts the next hop, or returns a new sentence that says why there is none. */
static char *follow(Request *request, const char *location)
{
    char *peer = NULL;
    long peer_port = 0;
    curl_easy_getinfo(request->curl, CURLINFO_PRIMARY_IP, &peer);
    curl_easy_getinfo(request->curl, CURLINFO_PRIMARY_PORT, &peer_port);
    redirect_rule_note(&request->rule, &request->url, peer ?: "", (unsigned)peer_port);
    g_auto(HttpUrl) next = {0};
    if (!http_url_parse(location, &request->url, &next))
        return g_strdup("it redirects to something other than an http or https URL");
    if (!redirect_rule_allows_url(&request->rule, &next))
        return g_strdup(REFUSED_REDIRECT);
    if (++request->redirects > LIMIT_REDIRECTS)
        return g_strdup_printf("it redirects more than %d times", LIMIT_REDIRECTS);
    end_hop(request);
    request->reply->body.length = 0;
    http_url_clear(&request->url);
    request->url = next;
    next = (HttpUrl){0};
    start_hop(request);
    return NULL;
}

/* libcurl's detailed messages may quote the URL, so only its fixed ones are used. */
static char *explain_failure(const Request *request, CURLcode code)
{
    long number = 0;
    curl_easy_getinfo(request->curl, CURLINFO_OS_ERRNO, &number);
    if (request->was_refused)
        return g_strdup(REFUSED_REDIRECT);
    if (code == CURLE_OPERATION_TIMEDOUT)
        return g_strdup_printf("timed out after %g s",
                               (double)request->fetcher->timeout / SECOND_MS);
    if (code == CURLE_COULDNT_CONNECT && number)
        return g_strdup_printf("cannot connect: %s", g_strerror((int)number));
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return g_strdup("its certificate has expired, is for another host, or is from an authority "
                        "that is not trusted; SSL_CERT_FILE may name a file of authorities");
    if (code == CURLE_SSL_CACERT_BADFILE)
        return g_strdup("the file of certificate authorities cannot be read; check SSL_CERT_FILE, "
                        "or install ca-certificates");
    return g_strdup(curl_easy_strerror(code));
}

/* The body is not quoted, since servers repeat a wrong key in it. */
static char *explain_status(long status)
{
    const char *meaning =
        status == STATUS_UNAUTHORIZED || status == STATUS_FORBIDDEN ? ": access is refused"
        : status == STATUS_NOT_FOUND || status == STATUS_GONE       ? ": there is no such feed"
        : status == STATUS_TOO_MANY ? ": it is polled too often; raise --poll-every"
                                    : "";
    return g_strdup_printf("the server answered %ld%s", status, meaning);
}

static void read_status(Request *request, long status)
{
    FeedReply *reply = request->reply;
    bool is_conditional = request->validators.etag || request->validators.last_modified;
    reply->not_modified = status == STATUS_NOT_MODIFIED && is_conditional;
    if (reply->not_modified || (status >= STATUS_OK && status < STATUS_FIRST_REDIRECT)) {
        reply->validators =
            (Validators){copy_validator(request, "ETag"), copy_validator(request, "Last-Modified")};
        reply->charset = copy_charset(request);
        reply->base = g_strdup(request->url.base);
    } else {
        reply->error = explain_status(status);
    }
    curl_off_t seconds = 0;
    curl_easy_getinfo(request->curl, CURLINFO_RETRY_AFTER, &seconds);
    reply->retry_after = CLAMP(seconds, 0, POLL_RETRY_AFTER_LONGEST / SECOND_MS) * SECOND_MS;
}

/* Returns whether the request has ended, rather than gone on to another hop. */
static bool finish_hop(Request *request, CURLcode code)
{
    FeedReply *reply = request->reply;
    if (code != CURLE_OK) {
        reply->error = reply->error ?: explain_failure(request, code);
        return true;
    }
    long status = 0;
    curl_easy_getinfo(request->curl, CURLINFO_RESPONSE_CODE, &status);
    const char *location = find_header(request, "Location");
    if (location && status >= STATUS_FIRST_REDIRECT && status < STATUS_FIRST_ERROR &&
        status != STATUS_NOT_MODIFIED) {
        reply->error = follow(request, location);
        return reply->error != NULL;
    }
    read_status(request, status);
    return true;
}

FeedFetcher *feed_fetcher_new(const GPtrArray *feeds, int64_t timeout)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    FeedFetcher *fetcher = g_new(FeedFetcher, 1);
    *fetcher = (FeedFetcher){feeds, timeout, curl_multi_init(), g_new0(Request *, feeds->len), 0};
    curl_multi_setopt(fetcher->multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS);
    return fetcher;
}

void feed_fetcher_free(FeedFetcher *fetcher)
{
    for (size_t feed = 0; feed < fetcher->feeds->len; feed++)
        if (fetcher->requests[feed])
            feed_fetcher_cancel(fetcher, feed);
    curl_multi_cleanup(fetcher->multi);
    g_free(fetcher->requests);
    g_free(fetcher);
    curl_global_cleanup();
}

void feed_fetcher_start(FeedFetcher *fetcher, size_t feed, const Validators *validators)
{
    Request *request = fetcher->requests[feed] = g_new(Request, 1);
    *request = (Request){
        .fetcher = fetcher,
        .feed = fetcher->feeds->pdata[feed],
        .reply = g_new0(FeedReply, 1),
        .validators = validators_copy(validators),
        .deadline = monotonic_ms() + fetcher->timeout,
    };
    request->reply->feed = feed;
    request->url = http_url_copy(&request->feed->url);
    start_hop(request);
}

void feed_fetcher_cancel(FeedFetcher *fetcher, size_t feed)
{
    feed_reply_free(end_request(fetcher->requests[feed]));
}

void feed_fetcher_run(FeedFetcher *fetcher, int64_t timeout, GQueue *replies)
{
    int count = 0;
    curl_multi_poll(fetcher->multi, NULL, 0, (int)timeout, NULL);
    curl_multi_perform(fetcher->multi, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(fetcher->multi, &count));) {
        char *request = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &request);
        if (finish_hop((Request *)request, message->data.result))
            g_queue_push_tail(replies, end_request((Request *)request));
    }
}

void feed_fetcher_wake(FeedFetcher *fetcher)
{
    curl_multi_wakeup(fetcher->multi);
}
