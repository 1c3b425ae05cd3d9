#include "daemon/engine/client.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/http/engine_url.h"
#include "common/http/http_gate.h"
#include "common/log.h"
#include "common/net/refusal_notes.h"
#include "common/os/clock.h"
#include "common/text.h"
#include "daemon/engine/build_hints.h"
#include "daemon/engine/reply.h"
#include "daemon/engine/review.h"
#include "daemon/engine/review_queue.h"
#include "daemon/engine/session_guard.h"
#include "daemon/job/refusals.h"
#include "daemon/secrets/concealment.h"

enum {
    REFUSAL_STATUS = 500
};

enum treatment {
    TREAT_PASS,
    TREAT_CREATE,
    TREAT_START,
    TREAT_SHOW_PORTS,
    TREAT_OTHER_BUILDER,
    TREAT_SESSION,
};

struct client {
    struct client_host host;
    struct http_gate gate;
    enum treatment treatment;
    struct engine_url url;
    struct http_message answer; /* set if yardd answers in the engine's place */
    struct review review;
    bool reviewing;
    struct review_claims claims; /* the review's, while there is one */
    struct reply reply;
    int64_t followed_since; /* by clock_wall */
    struct build_hints build_hints;
    struct session_guard session_guard;
    unsigned holders;
};

static void release(struct client *client)
{
    if (--client->holders)
        return;
    client->host.closed(client->host.context);
    plan_release(client->host.plan);
    plan_release(client->host.live_plan);
    free(client->claims.items);
    http_gate_free(&client->gate);
    reply_free(&client->reply);
    session_guard_free(&client->session_guard);
    engine_url_free(&client->url);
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

static void set_answer(struct http_message *answer, unsigned status, const json_t *body)
{
    http_message_set_status(answer, status);
    http_message_set_json(answer, body);
}

static void set_refusal(struct http_message *answer, const char *reason)
{
    AUTO_FREE char *text = text_format("yard: %s", reason);
    json_auto_t *body = json_pack("{so ss si}", "message", json_printable(text), "cause",
                                  "refused by yard", "response", REFUSAL_STATUS);
    set_answer(answer, REFUSAL_STATUS, body);
}

static int perform_create(struct client *client, struct error *error)
{
    struct review *review = &client->review;
    struct http_message *request = &client->gate.request;
    json_auto_t *body = json_loads(buffer_text(&request->body), JSON_ALLOW_NUL, NULL);
    /* podman says best what is wrong with a body that is not JSON. */
    if (!body)
        return 0;
    review->body = body;
    if (client->host.live_plan)
        review->rewritten = concealment_apply(client->host.live_plan, body);
    if (review_check_binds(review, error) < 0)
        return -1;
    review_choose_ports(review);
    if (review->rewritten)
        http_message_set_json(request, body);
    if (review->warnings.count == 0)
        return 0;
    /* To add to the reply, yardd makes the request itself. */
    AUTO_FREE char *url = engine_url_format(&client->url);
    json_auto_t *reply = NULL;
    const int status =
        guest_engine(&review->guest, "POST", url, buffer_text(&request->body), &reply, error);
    if (status < 0)
        return -1;
    json_auto_t *warnings = text_list_to_json(&review->warnings);
    json_array_extend(warnings, json_at(reply, "Warnings"));
    json_object_set(reply, "Warnings", warnings);
    set_answer(&client->answer, (unsigned)status, reply);
    return 0;
}

static void perform_review(void *context)
{
    struct client *client = context;
    struct error error;
    const int result = client->treatment == TREAT_CREATE ? perform_create(client, &error)
                                                         : review_start(&client->review, &error);
    text_list_free(&client->review.warnings);
    if (result < 0)
        set_refusal(&client->answer, error.message);
}

static void on_reviewed(void *context)
{
    struct client *client = context;
    AUTO_HTTP_MESSAGE struct http_message answer = client->answer;
    client->answer = (struct http_message){0};
    client->reviewing = false;
    if (!client->gate.relay || answer.first_line)
        hand_over_claims(client);
    http_gate_resume(&client->gate, answer.first_line ? &answer : NULL);
    release(client);
}

static void begin_review(struct client *client)
{
    client->review = (struct review){
        .guest = {.agent = client->host.agent, .timeout_ms = GUEST_CALL_MS},
        .forwards = client->host.forwards,
        .plan = client->host.plan,
        .subject = client->url.path,
        .libpod = client->url.libpod,
        .claims = &client->claims,
    };
    client->reviewing = true;
    client->holders++;
    review_queue_add(client->host.agent, perform_review, on_reviewed, client);
}

/* The agent puts them into the reply, so that yardd need not parse one from the guest. */
static void name_moved_ports(struct client *client)
{
    const struct port_statuses ports = forwards_list(client->host.forwards);
    AUTO_BUFFER struct buffer moved = {0};
    for (size_t i = 0; i < ports.count; i++) {
        const struct port_status *port = &ports.items[i];
        if (port->host_port && port->host_port != port->guest_port)
            buffer_printf(&moved, "%s%u/%s=%u", moved.length ? " " : "", port->guest_port,
                          transport_name(port->transport), port->host_port);
    }
    free(ports.items);
    http_message_set_field(&client->gate.request, ENGINE_MOVED_PORTS, moved.data);
    http_gate_resume(&client->gate, NULL);
}

/*
 * If /grpc fails, buildx turns to a builder in a container, and its session is then hidden in an
 * exec. A guest could bring that about to get past the session's guard.
 */
static void refuse_other_builder(struct client *client)
{
    AUTO_HTTP_MESSAGE struct http_message answer = {0};
    set_refusal(&answer, "the VM's builder does not answer; `yard restart` starts it anew");
    http_gate_resume(&client->gate, &answer);
}

static void on_held(void *context)
{
    struct client *client = context;
    if (client->treatment == TREAT_SHOW_PORTS)
        name_moved_ports(client);
    else if (client->treatment == TREAT_OTHER_BUILDER)
        refuse_other_builder(client);
    else
        begin_review(client);
}

static enum treatment treatment_of(const char *method, const char *path)
{
    static const struct {
        const char *method, *pattern;
        enum treatment treatment;
    } routes[] = {
        {"POST", "/containers/create", TREAT_CREATE},
        {"POST", "/pods/create", TREAT_CREATE},
        {"POST", "/containers/*/start", TREAT_START},
        {"POST", "/containers/*/restart", TREAT_START},
        {"POST", "/pods/*/start", TREAT_START},
        {"POST", "/pods/*/restart", TREAT_START},
        {"GET", "/containers/json", TREAT_SHOW_PORTS},
        {"GET", "/containers/*/json", TREAT_SHOW_PORTS},
        {"POST", "/containers/buildx_buildkit_default/exec", TREAT_OTHER_BUILDER},
        {"POST", "/session", TREAT_SESSION},
    };
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (text_equal(method, routes[i].method) &&
            fnmatch(routes[i].pattern, path, FNM_PATHNAME) == 0)
            return routes[i].treatment;
    return TREAT_PASS;
}

static void on_build_hints_ended(void *client)
{
    release(client);
}

static void offer_build_hints(struct client *client)
{
    client->build_hints = (struct build_hints){
        .connections = client->host.connections, .ended = on_build_hints_ended, .context = client};
    if (build_hints_start(&client->build_hints, client->host.agent))
        client->holders++;
}

static enum http_treatment classify(void *context, const struct http_reader *head)
{
    struct client *client = context;
    engine_url_parse(&client->url, buffer_text(&head->url));
    if (head->upgrade && text_equal(client->url.path, "/grpc"))
        offer_build_hints(client);
    client->treatment = treatment_of(head->method, client->url.path);
    if (client->treatment == TREAT_OTHER_BUILDER && !client->host.has_builder)
        client->treatment = TREAT_PASS;
    if (client->treatment == TREAT_SESSION || head->upgrade || engine_url_is_hijacked(&client->url))
        return HTTP_HIJACK;
    if (client->treatment != TREAT_PASS)
        return HTTP_HOLD;
    if (reply_is_worth_following(head->method, client->url.path)) {
        reply_follow(&client->reply);
        client->followed_since = clock_wall();
    }
    return HTTP_PASS;
}

static void add_refusals_to_reply(void *context)
{
    struct client *client = context;
    if (client->gate.relay) {
        json_auto_t *log = refusals_log(client->host.connections, client->followed_since);
        AUTO_TEXT_LIST struct text_list notes = {0};
        AUTO_BUFFER struct buffer output = {0};
        refusal_notes_add(&notes, log);
        reply_resume(&client->reply, &notes, &output);
        relay_to_client(client->gate.relay, output.data, output.length);
        relay_hold_server(client->gate.relay, false);
    }
    release(client);
}

static void guard_session(struct client *client, const char *data, size_t length)
{
    AUTO_BUFFER struct buffer output = {0};
    const bool is_permitted = session_guard_feed(&client->session_guard, data, length, &output);
    relay_to_client(client->gate.relay, output.data, output.length);
    if (is_permitted)
        return;
    log_line("ended a build's session, in which the VM sent what no build needs");
    relay_cut_off_server(client->gate.relay);
}

static void on_engine_data(void *context, const char *data, size_t length)
{
    struct client *client = context;
    hand_over_claims(client);
    if (client->treatment == TREAT_SESSION) {
        guard_session(client, data, length);
        return;
    }
    if (!reply_is_followed(&client->reply)) {
        relay_to_client(client->gate.relay, data, length);
        return;
    }
    AUTO_BUFFER struct buffer output = {0};
    const bool has_failed = reply_feed(&client->reply, data, length, &output);
    relay_to_client(client->gate.relay, output.data, output.length);
    if (!has_failed)
        return;
    client->holders++;
    relay_hold_server(client->gate.relay, true);
    egress_process_flush_log(client->host.connections->egress, add_refusals_to_reply, client);
}

static void on_closed(void *context)
{
    struct client *client = context;
    hand_over_claims(client);
    build_hints_stop(&client->build_hints);
    release(client);
}

void client_serve(int fd, const struct client_host *host)
{
    LOOP_ASSERT_ON_THREAD();
    static const struct http_gate_hooks hooks = {classify,  on_held, on_engine_data,
                                                 on_closed, NULL,    NULL};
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
    plan_hold(client->host.live_plan);
    http_gate_start(&client->gate, stream, engine, &hooks, client);
}
