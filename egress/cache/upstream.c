/*
 * curl makes no connection and looks up no name here. Each socket comes from the filtering process,
 * already connected. So redirections are followed here too, a server at a time.
 */
#include "egress/cache/upstream.h"

#include <curl/curl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/os/file.h"
#include "common/text.h"
#include "egress/cache/reply.h"
#include "egress/cache/sockets.h"

enum {
    REDIRECT_LIMIT = 8,
    IDLE_HANDLE_LIMIT = 8,
    HANDSHAKE_SECONDS = 30,
    SILENCE_SECONDS = 60,
    RECEIVE_BYTES = 256 * 1024,
    REDIRECTION_BODY_LIMIT = 64 * 1024,
    FIRST_REDIRECTION = 300,
    FIRST_ERROR = 400,
};

struct transfer {
    const struct upstream_fetch *fetch;
    CURL *curl;
    struct endpoint first, server;
    bool is_secure; /* the present URL is https */
    struct text_list hosts;
    bool head_was_given;
    size_t skipped;
};

static struct buffer authorities;
/* Each keeps its connections, so that a pull needs few handshakes. */
static struct {
    pthread_mutex_t lock;
    CURL *items[IDLE_HANDLE_LIMIT];
    size_t count;
} idle = {.lock = PTHREAD_MUTEX_INITIALIZER};

int upstream_prepare(const char *certificate_file, struct error *error)
{
    /* The same as the guest gets. */
    const char *const bundles[] = {"/etc/ssl/certs/ca-certificates.crt",
                                   "/etc/pki/tls/certs/ca-bundle.crt", certificate_file};
    for (size_t i = 0; i < COUNT_OF(bundles); i++) {
        AUTO_FREE char *bundle = file_text(bundles[i]);
        buffer_printf(&authorities, "%s\n", bundle);
    }
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return error_fail(error, "libcurl cannot start");
    return 0;
}

static CURL *take_handle(void)
{
    pthread_mutex_lock(&idle.lock);
    CURL *curl = idle.count ? idle.items[--idle.count] : NULL;
    pthread_mutex_unlock(&idle.lock);
    return curl ? curl : curl_easy_init();
}

static void return_handle(CURL *curl)
{
    curl_easy_reset(curl);
    pthread_mutex_lock(&idle.lock);
    const bool has_place = idle.count < IDLE_HANDLE_LIMIT;
    if (has_place)
        idle.items[idle.count++] = curl;
    pthread_mutex_unlock(&idle.lock);
    if (!has_place)
        curl_easy_cleanup(curl);
}

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose, (void)address;
    const struct transfer *transfer = context;
    return cache_sockets_connect(&transfer->server);
}

static int declare_connected(void *context, curl_socket_t fd, curlsocktype purpose)
{
    (void)context, (void)fd, (void)purpose;
    return CURL_SOCKOPT_ALREADY_CONNECTED;
}

static bool is_at_first_server(const struct transfer *transfer)
{
    return transfer->is_secure && transfer->server.port == transfer->first.port &&
           text_equal(transfer->server.host, transfer->first.host);
}

static unsigned status_of(const struct transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    return (unsigned)status;
}

static bool is_redirected(const struct transfer *transfer)
{
    return status_of(transfer) >= FIRST_REDIRECTION && status_of(transfer) < FIRST_ERROR;
}

/* NULL if there is none. Caller frees. */
static char *copy_field(CURL *curl, const char *name)
{
    struct curl_header *field;
    if (curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &field) != CURLHE_OK)
        return NULL;
    return strpbrk(field->value, "\r\n") ? NULL : text_copy(field->value);
}

static bool give_head(struct transfer *transfer)
{
    CURL *curl = transfer->curl;
    transfer->head_was_given = true;
    curl_off_t length = -1;
    curl_easy_getinfo(curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    AUTO_FREE char *type = copy_field(curl, "Content-Type");
    AUTO_FREE char *digest = copy_field(curl, "Docker-Content-Digest");
    AUTO_FREE char *range = copy_field(curl, "Content-Range");
    AUTO_FREE char *challenge = copy_field(curl, "WWW-Authenticate");
    const struct upstream_head head = {
        .status = status_of(transfer),
        .length = length < 0 ? CACHE_LENGTH_UNKNOWN : (uint64_t)length,
        .type = type,
        .digest = digest,
        .range = range,
        .challenge = is_at_first_server(transfer) ? challenge : NULL,
        .hosts = &transfer->hosts,
    };
    return transfer->fetch->head(transfer->fetch->context, &head);
}

static size_t on_data(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const size_t length = size * count;
    if (is_redirected(transfer)) {
        transfer->skipped += length;
        return transfer->skipped < REDIRECTION_BODY_LIMIT ? length : 0;
    }
    if (!transfer->head_was_given && !give_head(transfer))
        return 0;
    return transfer->fetch->body(transfer->fetch->context, data, length) ? length : 0;
}

/* Caller frees. It is "" if the URL has no such part. */
static char *part_of(CURLU *url, CURLUPart which)
{
    char *part = NULL;
    curl_url_get(url, which, &part, CURLU_DEFAULT_PORT);
    char *copy = text_copy(part ? part : "");
    curl_free(part);
    return copy;
}

static bool choose_server(struct transfer *transfer, CURLU *url)
{
    AUTO_FREE char *scheme = part_of(url, CURLUPART_SCHEME);
    AUTO_FREE char *host = part_of(url, CURLUPART_HOST);
    AUTO_FREE char *port = part_of(url, CURLUPART_PORT);
    AUTO_FREE char *target = text_format("tcp %s %s", host, port);
    if (!endpoint_parse(target, &transfer->server))
        return false;
    transfer->is_secure = text_equal(scheme, "https");
    if (!transfer->first.port) {
        transfer->first = transfer->server;
        return transfer->is_secure;
    }
    if (!is_at_first_server(transfer))
        text_list_add_once(&transfer->hosts, target);
    return true;
}

static void add_field(struct curl_slist **fields, const char *name, const char *value)
{
    AUTO_FREE char *line = value ? text_format("%s: %s", name, value) : NULL;
    struct curl_slist *longer = line ? curl_slist_append(*fields, line) : NULL;
    if (longer)
        *fields = longer;
}

static struct curl_slist *make_fields(const struct transfer *transfer)
{
    const struct upstream_fetch *fetch = transfer->fetch;
    struct curl_slist *fields = NULL;
    add_field(&fields, "Accept", fetch->asked->accept);
    add_field(&fields, "User-Agent", fetch->asked->agent);
    add_field(&fields, "Docker-Distribution-API-Version", "registry/2.0");
    if (is_at_first_server(transfer) && !fetch->form)
        add_field(&fields, "Authorization", fetch->asked->authorization);
    if (fetch->with_range) {
        AUTO_FREE char *range = text_format("bytes=%ju-", (uintmax_t)fetch->asked->offset);
        add_field(&fields, "Range", range);
    }
    return fields;
}

static bool set_connection_options(struct transfer *transfer)
{
    CURL *curl = transfer->curl;
    struct curl_blob trusted = {authorities.data, authorities.length, CURL_BLOB_NOCOPY};
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_TCP_NODELAY, 0L);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, declare_connected);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)HANDSHAKE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    return curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &trusted) == CURLE_OK;
}

static bool perform(struct transfer *transfer, CURLU *url)
{
    /* An address in place of every name keeps curl from its resolver. Nothing connects to it. */
    static char any_server[] = "::127.0.0.1:";
    static struct curl_slist no_lookup = {.data = any_server};
    const struct upstream_fetch *fetch = transfer->fetch;
    CURL *curl = transfer->curl;
    struct curl_slist *fields = make_fields(transfer);
    curl_easy_setopt(curl, CURLOPT_CURLU, url);
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, &no_lookup);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, fields);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)fetch->only_head);
    if (fetch->form)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, fetch->form);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    const CURLcode code = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(fields);
    return code == CURLE_OK;
}

static bool follow(struct transfer *transfer, CURLU *url)
{
    const char *next = transfer->fetch->url;
    for (int redirects = 0; next && redirects <= REDIRECT_LIMIT; redirects++) {
        if (curl_url_set(url, CURLUPART_URL, next, 0) != CURLUE_OK)
            return false;
        if (!choose_server(transfer, url) || !perform(transfer, url))
            return false;
        if (!is_redirected(transfer))
            return transfer->head_was_given || give_head(transfer);
        /* A form holds a login. */
        if (transfer->fetch->form)
            return false;
        next = NULL;
        curl_easy_getinfo(transfer->curl, CURLINFO_REDIRECT_URL, &next);
    }
    return false;
}

bool upstream_fetch(const struct upstream_fetch *fetch)
{
    struct transfer transfer = {.fetch = fetch, .curl = take_handle()};
    if (!transfer.curl)
        return false;
    CURLU *url = curl_url();
    const bool is_whole = url && set_connection_options(&transfer) && follow(&transfer, url);
    return_handle(transfer.curl);
    curl_url_cleanup(url);
    text_list_free(&transfer.hosts);
    return is_whole;
}

char *upstream_url(const struct endpoint *registry, const struct cache_request *request)
{
    if (!request->repository)
        return text_format("https://%s:%u/v2/", registry->host, registry->port);
    return text_format(
        "https://%s:%u/v2/%s/%s/%s", registry->host, registry->port, request->repository,
        request->kind == CACHE_REQUEST_BLOB ? "blobs" : "manifests", request->reference);
}
