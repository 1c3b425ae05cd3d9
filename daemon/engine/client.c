#include "daemon/engine/client.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/http/http_reader.h"
#include "common/loop/relay.h"
#include "common/net/refusal_notes.h"
#include "common/os/clock.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/engine/reply.h"
#include "daemon/engine/review.h"
#include "daemon/engine/review_queue.h"
#include "daemon/job/refusals.h"

#define HELD_LIMIT (4 * MIB)

enum treatment {
    TREAT_PASS,
    TREAT_HIJACK, /* the connection stops being HTTP */
    TREAT_CREATE,
    TREAT_START,
};

struct client {
    struct client_host host;
    struct relay *relay; /* NULL once closed */
    struct http_reader reader;
    enum treatment treatment;
    char *subject;
    struct buffer held;    /* the request under review, as it came */
    struct buffer waiting; /* what came after it */
    struct buffer answer;  /* set if yardd answers in the engine's place */
    struct review review;
    bool reviewing;
    struct review_claims claims; /* the review's, while there is one */
    struct reply reply;
    int64_t followed_since; /* by clock_wall */
    unsigned holders;
};

static void release(struct client *client)
{
    if (--client->holders)
        return;
    client->host.closed(client->host.context);
    plan_release(client->host.plan);
    free(client->claims.items);
    http_reader_free(&client->reader);
    buffer_free(&client->held);
    buffer_free(&client->waiting);
    reply_free(&client->reply);
    free(client->subject);
    free(client);
}

struct handover {
    struct client *client;
    struct review_claims claims;
};

static void on_listeners(void *context, const json_t *report)
{
    struct handover *handover = context;
    struct forwards *forwards = handover->client->host.forwards;
    forwards_update(forwards, report);
    for (size_t i = 0; i < handover->claims.count; i++)
        forwards_unclaim(forwards, &handover->claims.items[i]);
    release(handover->client);
    free(handover->claims.items);
    free(handover);
}

/* The start is over. From here on, ports stay open only if the guest really listens. */
static void hand_over_claims(void *context)
{
    struct client *client = context;
    if (client->reviewing || client->claims.count == 0)
        return;
    struct handover *handover = memory_new(sizeof(*handover));
    *handover = (struct handover){client, client->claims};
    client->claims = (struct review_claims){0};
    client->holders++;
    agent_connection_call(client->host.agent, "listeners", NULL, on_listeners, handover);
}

static void set_answer(struct client *client, int status, const json_t *body)
{
    AUTO_FREE char *text = json_dumps(body, JSON_COMPACT);
    buffer_printf(
        &client->answer,
        "HTTP/1.1 %d %s\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s", status,
        status < 400 ? "OK" : "Error", text ? strlen(text) : 0, text ? text : "");
}

static void rewrite_request(struct client *client, const char *body)
{
    buffer_free(&client->held);
    http_reader_put_head(&client->reader, strlen(body), &client->held);
    buffer_add_text(&client->held, body);
}

static int perform_create(struct client *client, struct error *error)
{
    struct review *review = &client->review;
    json_auto_t *body = json_loads(buffer_text(&client->reader.body), JSON_ALLOW_NUL, NULL);
    /* podman says best what is wrong with a body that is not JSON. */
    if (!body)
        return 0;
    review->body = body;
    if (review_create(review, error) < 0)
        return -1;
    AUTO_FREE char *text = json_dumps(body, JSON_COMPACT);
    if (review->warnings.count == 0) {
        if (review->rewritten)
            rewrite_request(client, text);
        return 0;
    }
    /* To add to the reply, yardd makes the request itself. */
    json_auto_t *reply = NULL;
    const int status = guest_engine(&review->guest, "POST", review->url, text, &reply, error);
    if (status < 0)
        return -1;
    json_auto_t *warnings = text_list_to_json(&review->warnings);
    json_array_extend(warnings, json_at(reply, "Warnings"));
    json_object_set(reply, "Warnings", warnings);
    set_answer(client, status, reply);
    return 0;
}

static void perform_review(void *context)
{
    struct client *client = context;
    struct error error;
    const int result = client->treatment == TREAT_CREATE ? perform_create(client, &error)
                                                         : review_start(&client->review, &error);
    text_list_free(&client->review.warnings);
    if (result == 0)
        return;
    AUTO_FREE char *text = text_format("yard: %s", error.message);
    json_auto_t *body = json_pack("{so ss si}", "message", json_printable(text), "cause",
                                  "refused by yard", "response", 500);
    set_answer(client, 500, body);
}

static void on_client_data(void *context, const char *data, size_t length);

static void on_reviewed(void *context)
{
    struct client *client = context;
    AUTO_BUFFER struct buffer waiting = client->waiting;
    client->waiting = (struct buffer){0};
    client->reviewing = false;
    if (!client->relay || client->answer.length)
        hand_over_claims(client);
    if (client->relay && client->answer.length)
        relay_to_client(client->relay, client->answer.data, client->answer.length);
    else if (client->relay)
        relay_to_server(client->relay, client->held.data, client->held.length);
    buffer_free(&client->answer);
    buffer_free(&client->held);
    http_reader_free(&client->reader);
    if (client->relay) {
        relay_hold(client->relay, false);
        on_client_data(client, waiting.data, waiting.length);
    }
    release(client);
}

static void begin_review(struct client *client)
{
    client->review = (struct review){
        .guest = {.agent = client->host.agent, .timeout_ms = GUEST_CALL_MS},
        .forwards = client->host.forwards,
        .plan = client->host.plan,
        .url = client->reader.url.data,
        .subject = client->subject,
        .libpod = strstr(client->reader.url.data, "/libpod/") != NULL,
        .claims = &client->claims,
    };
    client->reviewing = true;
    client->holders++;
    relay_hold(client->relay, true);
    review_queue_add(client->host.agent, perform_review, on_reviewed, client);
}

static enum treatment classify(struct client *client)
{
    static const struct {
        const char *pattern;
        enum treatment treatment;
    } routes[] = {
        {"/containers/create", TREAT_CREATE},   {"/pods/create", TREAT_CREATE},
        {"/containers/*/start", TREAT_START},   {"/containers/*/restart", TREAT_START},
        {"/pods/*/start", TREAT_START},         {"/pods/*/restart", TREAT_START},
        {"/containers/*/attach", TREAT_HIJACK}, {"/exec/*/start", TREAT_HIJACK},
    };
    const char *path = buffer_text(&client->reader.url);
    if (text_starts(path, "/v") && isdigit((unsigned char)path[2]))
        path += 1 + strcspn(path + 1, "/");
    path += text_starts(path, "/libpod/") ? strlen("/libpod") : 0;
    free(client->subject);
    client->subject = text_slice(path, strcspn(path, "?"));
    if (client->reader.upgrade)
        return TREAT_HIJACK;
    for (size_t i = 0; i < COUNT_OF(routes) && text_equal(client->reader.method, "POST"); i++)
        if (fnmatch(routes[i].pattern, client->subject, FNM_PATHNAME) == 0)
            return routes[i].treatment;
    return TREAT_PASS;
}

static void consider_following(struct client *client)
{
    if (client->treatment != TREAT_PASS ||
        !reply_is_worth_following(client->reader.method, client->subject))
        return;
    reply_follow(&client->reply);
    client->followed_since = clock_wall();
}

static void pass_or_hold(struct client *client, const char *data, size_t length)
{
    const bool held = client->treatment == TREAT_CREATE || client->treatment == TREAT_START;
    if (held && client->held.length + length <= HELD_LIMIT) {
        buffer_add(&client->held, data, length);
        return;
    }
    if (held)
        client->treatment = TREAT_PASS;
    client->reader.keep_body = false;
    relay_to_server(client->relay, client->held.data, client->held.length);
    buffer_free(&client->held);
    relay_to_server(client->relay, data, length);
}

static void on_client_data(void *context, const char *data, size_t length)
{
    struct client *client = context;
    struct http_reader *reader = &client->reader;
    for (size_t used; length && client->treatment != TREAT_HIJACK && !client->reviewing;
         data += used, length -= used) {
        const enum http_piece piece = http_reader_feed(reader, data, length, &used);
        if (piece == HTTP_NOT_HTTP) {
            client->treatment = TREAT_HIJACK;
            pass_or_hold(client, reader->head.data, reader->head_done ? 0 : reader->head.length);
        } else if (piece == HTTP_WHOLE_HEAD) {
            client->treatment = classify(client);
            consider_following(client);
            reader->keep_body = client->treatment == TREAT_CREATE;
            pass_or_hold(client, reader->head.data, reader->head.length);
        } else if (piece == HTTP_BODY) {
            pass_or_hold(client, data, used);
        }
        if (reader->complete && client->held.length)
            begin_review(client);
        else if (reader->complete)
            http_reader_free(reader);
    }
    if (client->reviewing)
        buffer_add(&client->waiting, data, length);
    else
        relay_to_server(client->relay, data, length);
}

static void add_refusals_to_reply(void *context)
{
    struct client *client = context;
    if (client->relay) {
        json_auto_t *log = refusals_log(client->host.connections, client->followed_since);
        AUTO_TEXT_LIST struct text_list notes = {0};
        AUTO_BUFFER struct buffer output = {0};
        refusal_notes_add(&notes, log);
        reply_resume(&client->reply, &notes, &output);
        relay_to_client(client->relay, output.data, output.length);
        relay_hold_server(client->relay, false);
    }
    release(client);
}

static void on_engine_data(void *context, const char *data, size_t length)
{
    struct client *client = context;
    hand_over_claims(client);
    if (!reply_is_followed(&client->reply)) {
        relay_to_client(client->relay, data, length);
        return;
    }
    AUTO_BUFFER struct buffer output = {0};
    const bool has_failed = reply_feed(&client->reply, data, length, &output);
    relay_to_client(client->relay, output.data, output.length);
    if (!has_failed)
        return;
    client->holders++;
    relay_hold_server(client->relay, true);
    egress_process_flush_log(client->host.connections->egress, add_refusals_to_reply, client);
}

static void on_closed(void *context)
{
    struct client *client = context;
    client->relay = NULL;
    hand_over_claims(client);
    release(client);
}

void client_serve(int fd, const struct client_host *host)
{
    LOOP_ASSERT_ON_THREAD();
    static const struct relay_hooks hooks = {on_client_data, on_engine_data, on_closed};
    struct stream *stream = stream_from_fd(fd);
    struct stream *engine = agent_connection_open(host->agent, "engine");
    if (!engine) {
        stream_close(stream);
        host->closed(host->context);
        return;
    }
    struct client *client = memory_new(sizeof(*client));
    *client = (struct client){.host = *host, .holders = 1};
    plan_hold(client->host.plan);
    client->relay = relay_start(stream, engine, &hooks, client);
}
