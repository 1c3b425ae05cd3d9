#include "cli/ui/server.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>

#include "cli/ui/relay.h"
#include "common/protocol/control.h"
#include "common/text.h"

enum {
    CONNECTION_LIMIT = 128,
    BLOCK_BYTES = 65536,
};

struct server {
    struct MHD_Daemon *daemon;
    const struct gate *gate;
    const struct assets *assets;
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               struct MHD_Response *response)
{
    static const char *const headers[][2] = {
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
         "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
         "require-trusted-types-for 'script'; trusted-types 'none'"},
        {"Cross-Origin-Opener-Policy", "same-origin"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cache-Control", "no-store"},
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    MHD_add_response_header(response, "Content-Type", type);
    const enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static struct MHD_Response *response_of(const char *lasting, size_t length)
{
    return MHD_create_response_from_buffer(length, (void *)lasting, MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why)
{
    return respond(connection, status, "text/plain", response_of(why, strlen(why)));
}

static enum MHD_Result serve_file(const struct server *server, struct MHD_Connection *connection,
                                  const char *path)
{
    const struct asset *asset = assets_find(server->assets, path);
    if (!asset)
        return refuse(connection, MHD_HTTP_NOT_FOUND, "There is no such file.\n");
    return respond(connection, MHD_HTTP_OK, asset->type,
                   response_of(asset->content.data, asset->content.length));
}

static ssize_t read_answers(void *relay, uint64_t position, char *into, size_t room)
{
    (void)position;
    const size_t count = relay_read(relay, into, room);
    return count ? (ssize_t)count : MHD_CONTENT_READER_END_OF_STREAM;
}

static void end_answers(void *relay)
{
    relay_free(relay);
}

static enum MHD_Result serve_control(const struct server *server, struct MHD_Connection *connection,
                                     const struct buffer *body)
{
    const int browser =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_answers, relay_open(body, browser), end_answers);
    MHD_add_response_header(response, "Yard-Server-Mark", server->gate->server_mark.text);
    return respond(connection, MHD_HTTP_OK, "application/x-ndjson", response);
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static bool has_bounded_body(struct MHD_Connection *connection)
{
    const char *stated = header(connection, "Content-Length");
    uint64_t length;
    return stated && !header(connection, "Transfer-Encoding") &&
           text_to_number(stated, CONTROL_LINE_LIMIT, &length);
}

/* Answers at once, or sets `body` to gather the rest of a request for yardd. */
static enum MHD_Result begin(const struct server *server, struct MHD_Connection *connection,
                             const char *method, const char *path, void **body)
{
    const struct gate_claims claims = {
        .host = header(connection, "Host"),
        .origin = header(connection, "Origin"),
        .authorization = header(connection, "Authorization"),
    };
    const enum gate_verdict verdict = gate_judge(server->gate, &claims);
    if (verdict == GATE_OTHER_HOST)
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "Wrong host. Use the address that `yard ui` printed.\n");
    if (verdict == GATE_OTHER_ORIGIN)
        return refuse(connection, MHD_HTTP_FORBIDDEN, "Other pages may not ask this server.\n");
    if (text_equal(method, "GET") || text_equal(method, "HEAD"))
        return serve_file(server, connection, path);
    if (!text_equal(method, "POST") || !text_equal(path, "/control"))
        return refuse(connection, MHD_HTTP_NOT_FOUND, "There is no such request.\n");
    if (verdict != GATE_USER)
        return refuse(connection, MHD_HTTP_UNAUTHORIZED, "The token is missing or wrong.\n");
    if (!has_bounded_body(connection))
        return refuse(connection, MHD_HTTP_CONTENT_TOO_LARGE,
                      "A request needs a Content-Length of at most 1 MiB.\n");
    *body = memory_new(sizeof(struct buffer));
    return MHD_YES;
}

/* It is called for the headers, for each piece of the body, and at the request's end. */
static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_length, void **body)
{
    (void)version;
    if (!*body)
        return begin(server, connection, method, path, body);
    if (!*piece_length)
        return serve_control(server, connection, *body);
    buffer_add(*body, piece, *piece_length);
    *piece_length = 0;
    return MHD_YES;
}

static void on_request_ended(void *context, struct MHD_Connection *connection, void **body,
                             enum MHD_RequestTerminationCode reason)
{
    (void)context;
    (void)connection;
    (void)reason;
    if (*body)
        buffer_free(*body);
    free(*body);
    *body = NULL;
}

struct server *server_start(int listening, const struct gate *gate, const struct assets *assets,
                            struct error *error)
{
    struct server *server = memory_new(sizeof(*server));
    *server = (struct server){.gate = gate, .assets = assets};
    /* No time-out: an answer may be quiet for any time, and this mode cannot exempt one. */
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listening, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    const unsigned mode =
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC;
    server->daemon =
        MHD_start_daemon(mode, 0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY, options,
                         MHD_OPTION_NOTIFY_COMPLETED, on_request_ended, NULL, MHD_OPTION_END);
    if (server->daemon)
        return server;
    error_record_errno(error, "cannot start the page's server");
    free(server);
    return NULL;
}

void server_stop(struct server *server)
{
    MHD_stop_daemon(server->daemon);
    free(server);
}
