/* The host ports of a container that is being created. */
#include <stdatomic.h>
#include <stdlib.h>

#include "common/loop/loop.h"
#include "common/os/clock.h"
#include "common/text.h"
#include "daemon/engine/review.h"
#include "daemon/forward/host_port.h"

/* Below the ephemeral range of both sides. */
enum {
    FIRST_RANDOM_PORT = 20000,
    RANDOM_PORTS = 12000,
};

struct probe {
    const struct forwards *forwards;
    uint16_t port;
    bool free;
};

static void probe_on_loop(void *context)
{
    struct probe *probe = context;
    probe->free = forwards_port_is_free(probe->forwards, probe->port);
}

/* One port in each turn of the loop, so that a long search holds nobody up. */
static bool are_free(const struct review *review, unsigned first, unsigned count)
{
    for (unsigned port = first; port < first + count; port++) {
        struct probe probe = {.forwards = review->forwards, .port = (uint16_t)port};
        loop_call(probe_on_loop, &probe);
        if (!probe.free)
            return false;
    }
    return true;
}

/* The first of `count` free ports in a row, or 0. */
static uint16_t find_free_ports(const struct review *review, unsigned count)
{
    /* One counter for all VMs, so that no port is given out again before its container starts. */
    static _Atomic uint64_t next;
    uint64_t unset = 0;
    atomic_compare_exchange_strong(&next, &unset, (uint64_t)clock_wall());
    for (unsigned tried = 0; tried < 2 * RANDOM_PORTS; tried += count) {
        const unsigned offset = (unsigned)(atomic_fetch_add(&next, count) % RANDOM_PORTS);
        if (offset + count <= RANDOM_PORTS && are_free(review, FIRST_RANDOM_PORT + offset, count))
            return (uint16_t)(FIRST_RANDOM_PORT + offset);
    }
    return 0;
}

/* Gives the host port to use. That is 0, for podman to choose, only if none is free. */
static uint16_t settle_port(struct review *review, uint16_t asked, uint64_t count)
{
    if (asked == 0) {
        if (count > RANDOM_PORTS || !review->plan->ports.forwarded)
            return 0;
        review->rewritten = true;
        return find_free_ports(review, count ? (unsigned)count : 1);
    }
    if (project_is_workspace(&review->plan->project))
        return asked;
    const uint16_t permitted = host_port_permitted(asked);
    if (permitted != asked && !plan_remapped_port(&review->plan->ports, asked))
        text_list_add_format(
            &review->warnings,
            "yard: this user may not open port %u on the host, so it is on localhost:%u", asked,
            permitted);
    return asked;
}

/* What the image exposes, with keys such as "80/tcp". */
static void add_image_ports(const struct review *review, const char *image, json_t *exposed)
{
    struct error ignored;
    json_auto_t *facts = NULL;
    AUTO_FREE char *url = text_format("/images/%s/json", image);
    if (text_is_plain(image, "-_./:@"))
        guest_engine(&review->guest, "GET", url, NULL, &facts, &ignored);
    /* The guest writes this list, and each entry costs a search. */
    const char *port;
    json_t *value;
    json_object_foreach (json_at(facts, "Config.ExposedPorts"), port, value)
        if (json_object_size(exposed) < FORWARDS_LIMIT)
            json_object_set(exposed, port, value);
}

static void publish_all_docker(struct review *review, json_t *host)
{
    json_auto_t *exposed = json_object();
    json_object_update(exposed, json_at(review->body, "ExposedPorts"));
    add_image_ports(review, json_text(review->body, "Image"), exposed);
    if (!json_object_size(json_at(host, "PortBindings")))
        json_object_set_new(host, "PortBindings", json_object());
    const char *port;
    json_t *unused;
    json_object_foreach (exposed, port, unused)
        if (!json_array_size(json_object_get(json_at(host, "PortBindings"), port)))
            json_object_set_new(json_at(host, "PortBindings"), port, json_pack("[{}]"));
}

static void settle_docker_ports(struct review *review)
{
    json_t *host = json_at(review->body, "HostConfig"), *bindings, *binding;
    if (json_flag(host, "PublishAllPorts"))
        publish_all_docker(review, host);
    const char *port;
    size_t index;
    json_object_foreach (json_at(host, "PortBindings"), port, bindings) {
        json_array_foreach (bindings, index, binding) {
            uint64_t asked = 0;
            const char *text = json_text(binding, "HostPort");
            if (!*text || text_to_number(text, UINT16_MAX, &asked))
                json_object_set_new(binding, "HostPort",
                                    json_sprintf("%u", settle_port(review, (uint16_t)asked, 1)));
        }
    }
}

static void publish_all_libpod(struct review *review)
{
    json_auto_t *exposed = json_object();
    const char *port;
    json_t *protocol;
    json_object_foreach (json_at(review->body, "expose"), port, protocol) {
        AUTO_FREE char *key = text_format(
            "%s/%s", port, text_equal(json_string_value(protocol), "udp") ? "udp" : "tcp");
        json_object_set_new(exposed, key, json_true());
    }
    add_image_ports(review, json_text(review->body, "image"), exposed);
    if (!json_array_size(json_at(review->body, "portmappings")))
        json_object_set_new(review->body, "portmappings", json_array());
    json_t *mappings = json_at(review->body, "portmappings"), *mapping;
    size_t index;
    json_array_foreach (mappings, index, mapping) {
        AUTO_FREE char *key =
            text_format("%ju/%s", (uintmax_t)json_count(mapping, "container_port"),
                        text_equal(json_text(mapping, "protocol"), "udp") ? "udp" : "tcp");
        json_object_del(exposed, key);
    }
    json_object_foreach (exposed, port, protocol)
        json_array_append_new(mappings, json_pack("{sI ss}", "container_port",
                                                  (json_int_t)strtol(port, NULL, 10), "protocol",
                                                  text_ends(port, "udp") ? "udp" : "tcp"));
}

static void settle_libpod_ports(struct review *review)
{
    if (json_flag(review->body, "publish_image_ports"))
        publish_all_libpod(review);
    size_t index;
    json_t *mapping;
    json_array_foreach (json_at(review->body, "portmappings"), index, mapping) {
        const uint64_t asked = json_count(mapping, "host_port");
        if (asked > UINT16_MAX)
            continue;
        const uint16_t port = settle_port(review, (uint16_t)asked, json_count(mapping, "range"));
        json_object_set_new(mapping, "host_port", json_integer(port));
    }
}

void review_choose_ports(struct review *review)
{
    LOOP_ASSERT_OFF_THREAD();
    if (review->libpod)
        settle_libpod_ports(review);
    else
        settle_docker_ports(review);
}
