#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/loop/loop.h"
#include "common/text.h"
#include "daemon/engine/review.h"
#include "daemon/forward/holder.h"

/* Another VM's report of a port that it has just closed may still be on its way. */
enum {
    CLAIM_RETRIES = 12,
    CLAIM_RETRY_MS = 100
};

struct attempt {
    struct forwards *forwards;
    struct endpoint endpoint;
    struct forwards_claim claim;
    int problem;
};

static void claim_on_loop(void *context)
{
    struct attempt *attempt = context;
    free(attempt->claim.holder);
    attempt->problem = forwards_claim(attempt->forwards, &attempt->endpoint, &attempt->claim);
}

static int refuse(const struct attempt *attempt, const char *holder, struct error *error)
{
    return error_fail(error,
                      "port %u/%s is already in use by %s; stop that, or move the port with "
                      "`ports: {remap: {%u: OTHER_PORT}}` in yard.yaml and run `yard trust`",
                      attempt->claim.host_port, transport_name(attempt->endpoint.transport), holder,
                      attempt->endpoint.port);
}

/* podman would refuse this too, but without saying who has the port. */
static int check_neighbours(struct review *review, const struct attempt *attempt,
                            struct error *error)
{
    if (!review->running)
        guest_engine(&review->guest, "GET", "/containers/json", NULL, &review->running, error);
    size_t i, j;
    json_t *container, *port;
    json_array_foreach (review->running, i, container) {
        json_array_foreach (json_at(container, "Ports"), j, port) {
            if (json_count(port, "PublicPort") != attempt->endpoint.port ||
                !text_equal(json_text(port, "Type"), transport_name(attempt->endpoint.transport)))
                continue;
            const char *name = json_text_item(json_at(container, "Names"), 0);
            AUTO_FREE char *holder =
                text_format("this project's container %.100s", name + (*name == '/'));
            return refuse(attempt, holder, error);
        }
    }
    return 0;
}

static bool is_claimed(const struct review_claims *claims, const struct endpoint *endpoint)
{
    for (size_t i = 0; i < claims->count; i++)
        if (claims->items[i].port == endpoint->port &&
            claims->items[i].transport == endpoint->transport)
            return true;
    return false;
}

static void add_claim(struct review_claims *claims, const struct endpoint *endpoint)
{
    claims->items = memory_resize(claims->items, claims->count + 1, sizeof(*claims->items));
    claims->items[claims->count++] = *endpoint;
}

static int claim(struct review *review, const char *target, bool binds_ports, struct error *error)
{
    struct attempt attempt = {.forwards = review->forwards};
    if (!endpoint_parse(target, &attempt.endpoint) || is_claimed(review->claims, &attempt.endpoint))
        return 0;
    struct address address;
    if (!address_parse(attempt.endpoint.host, &address))
        return error_fail(error,
                          "cannot publish port %u on \"%s\", which is not an IP address; give one "
                          "such as 127.0.0.1, or none",
                          attempt.endpoint.port, attempt.endpoint.host);
    loop_call(claim_on_loop, &attempt);
    for (int i = 0; i < CLAIM_RETRIES && attempt.claim.holder; i++) {
        task_sleep(NULL, CLAIM_RETRY_MS, error);
        loop_call(claim_on_loop, &attempt);
    }
    AUTO_FREE char *holder = attempt.claim.holder;
    if (attempt.problem == EADDRINUSE) {
        if (!holder)
            holder = holder_of_port(attempt.endpoint.transport, attempt.claim.host_port);
        return refuse(&attempt, holder, error);
    }
    if (attempt.problem)
        return error_fail(error, "cannot open port %u on the host: %s", attempt.endpoint.port,
                          strerror(attempt.problem));
    add_claim(review->claims, &attempt.endpoint);
    return attempt.claim.listening && binds_ports ? check_neighbours(review, &attempt, error) : 0;
}

/* `ports` maps "80/tcp" to [{HostIp, HostPort}]. */
static int claim_all(struct review *review, json_t *ports, bool binds_ports, struct error *error)
{
    const char *port;
    json_t *bindings, *binding;
    size_t index;
    json_object_foreach (ports, port, bindings) {
        json_array_foreach (bindings, index, binding) {
            const char *address = json_text(binding, "HostIp");
            AUTO_FREE char *target =
                text_format("%s %s %s", text_ends(port, "/udp") ? "udp" : "tcp",
                            *address ? address : "0.0.0.0", json_text(binding, "HostPort"));
            if (claim(review, target, binds_ports, error) < 0)
                return -1;
        }
    }
    return 0;
}

/* `docker run --rm` waits for the removal, and the engine never hears of a refused start. */
static void remove_refused(const struct review *review, const char *id)
{
    if (!text_is_plain(id, ""))
        return;
    struct error ignored;
    json_auto_t *reply = NULL;
    AUTO_FREE char *url = text_format("/containers/%s?force=1&v=1", id);
    guest_engine(&review->guest, "DELETE", url, NULL, &reply, &ignored);
}

int review_start(struct review *review, struct error *error)
{
    LOOP_ASSERT_OFF_THREAD();
    const char *verb = strrchr(review->subject, '/');
    AUTO_FREE char *url =
        text_format("/v4.0.0/libpod%.*s/json", (int)(verb - review->subject), review->subject);
    json_auto_t *facts = NULL;
    /* What cannot be inspected cannot be started, and podman says why best. */
    if (guest_engine(&review->guest, "GET", url, NULL, &facts, error) != 200)
        return 0;
    /* It does not if it runs already, or uses the network of a pod or of another container. */
    const bool binds_ports = json_is_false(json_at(facts, "State.Running")) &&
                             !*json_text(facts, "Pod") &&
                             !text_starts(json_text(facts, "HostConfig.NetworkMode"), "container:");
    static const char *const places[] = {"HostConfig.PortBindings", "NetworkSettings.Ports",
                                         "InfraConfig.PortBindings"};
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(places) && result == 0; i++)
        result = claim_all(review, json_at(facts, places[i]), binds_ports, error);
    json_replace(&review->running, NULL);
    if (result < 0 && json_is_false(json_at(facts, "State.Running")) &&
        json_flag(facts, "HostConfig.AutoRemove"))
        remove_refused(review, json_text(facts, "Id"));
    return result;
}
