#include "daemon/control/report/containers.h"

#include <sys/param.h>

#include "common/escape.h"
#include "common/text.h"
#include "daemon/control/operations.h"

enum {
    /* The guest writes the list. */
    CONTAINER_LIMIT = 1000,
    NAME_LIMIT = 128,
    IMAGE_LIMIT = 512,
    PORT_LIMIT = 100, /* of one container */
    ANSWER_MS = 30000,
};

/* libpod's own list, because for Docker's podman inspects each container. */
#define LIST_URL "/v4.0.0/libpod/containers/json"

/* It only holds a pod's namespaces. */
static bool is_infra(const json_t *container)
{
    return json_flag(container, "IsInfra");
}

static json_t *bounded(const char *text, int limit)
{
    AUTO_FREE char *start = text_format("%.*s", limit, text);
    AUTO_FREE char *safe = escape_terminal(start, ESCAPE_ONE_LINE);
    return json_string(safe);
}

static json_t *name_of(const json_t *container)
{
    return bounded(json_text_item(json_at(container, "Names"), 0), NAME_LIMIT);
}

int containers_ask(const struct vm *vm)
{
    struct error ignored;
    const struct guest guest = vm_guest(vm, NULL, 0);
    return guest_engine_begin(&guest, "GET", LIST_URL, NULL, &ignored);
}

json_t *containers_await(const struct vm *vm, int asked, int timeout_ms)
{
    const struct guest guest = vm_guest(vm, NULL, timeout_ms);
    json_auto_t *reply = NULL;
    struct error ignored;
    if (guest_engine_end(&guest, asked, &reply, &ignored) != 200 || !json_is_array(reply))
        return NULL;
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(reply) && i < CONTAINER_LIMIT; i++) {
        const json_t *container = json_array_get(reply, i);
        if (!is_infra(container))
            json_array_append_new(names, name_of(container));
    }
    return names;
}

static json_t *word_or_null(const char *text)
{
    return text && *text ? bounded(text, NAME_LIMIT) : json_null();
}

static bool is_port(uint64_t number)
{
    return number > 0 && number <= UINT16_MAX;
}

/* podman gives a run of ports as one mapping. Its host is the guest. */
static void add_ports(json_t *ports, const json_t *mapping)
{
    const char *transport = json_text(mapping, "protocol");
    if (!text_equal(transport, "tcp") && !text_equal(transport, "udp"))
        return;
    const uint64_t count = MAX(json_count(mapping, "range"), 1);
    for (uint64_t i = 0; i < count && json_array_size(ports) < PORT_LIMIT; i++) {
        const uint64_t guest_port = json_count(mapping, "host_port") + i;
        const uint64_t container_port = json_count(mapping, "container_port") + i;
        if (!is_port(guest_port) || !is_port(container_port))
            return;
        json_array_append_new(ports, json_pack("{si si ss}", "guest_port", (int)guest_port,
                                               "container_port", (int)container_port, "transport",
                                               transport));
    }
}

static json_t *ports_of(const json_t *container)
{
    const json_t *mappings = json_at(container, "Ports");
    json_t *ports = json_array();
    for (size_t i = 0; i < json_array_size(mappings); i++)
        add_ports(ports, json_array_get(mappings, i));
    return ports;
}

/* For one that has never run, podman gives the year 1. */
static json_t *start_of(const json_t *container)
{
    const uint64_t seconds = json_count(container, "StartedAt");
    return seconds > 0 && seconds <= UINT32_MAX ? json_integer((json_int_t)seconds * 1000)
                                                : json_null();
}

/* podman keeps the last one while the container runs again. */
static json_t *exit_code_of(const json_t *container)
{
    const char *state = json_text(container, "State");
    const json_t *code = json_at(container, "ExitCode");
    const bool has_ended = text_equal(state, "exited") || text_equal(state, "stopped");
    return has_ended && json_is_integer(code) ? json_integer(json_integer_value(code))
                                              : json_null();
}

static json_t *describe(const json_t *container)
{
    const json_t *service =
        json_object_get(json_at(container, "Labels"), "com.docker.compose.service");
    json_t *object = json_object();
    json_object_set_new(object, "id", bounded(json_text(container, "Id"), NAME_LIMIT));
    json_object_set_new(object, "name", name_of(container));
    json_object_set_new(object, "image", bounded(json_text(container, "Image"), IMAGE_LIMIT));
    json_object_set_new(object, "state", bounded(json_text(container, "State"), NAME_LIMIT));
    json_object_set_new(object, "health", word_or_null(json_text(container, "Status")));
    json_object_set_new(object, "started", start_of(container));
    json_object_set_new(object, "exit_code", exit_code_of(container));
    json_object_set_new(object, "service", word_or_null(json_string_value(service)));
    json_object_set_new(object, "ports", ports_of(container));
    return object;
}

int operation_containers(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0)
        return -1;
    const enum vm_state state = request->vm ? vm_read_state(request->vm) : STATE_ABSENT;
    json_t *containers = json_array();
    json_object_set_new(request->result, "state", json_string(vm_state_name(state)));
    json_object_set_new(request->result, "containers", containers);
    if (state != STATE_RUNNING)
        return 0;

    const struct guest guest = vm_guest(request->vm, &request->task, ANSWER_MS);
    json_auto_t *reply = NULL;
    const int status = guest_engine(&guest, "GET", LIST_URL "?all=true", NULL, &reply, error);
    if (status < 0)
        return error_wrap(error, "cannot list the containers");
    if (status != 200 || !json_is_array(reply))
        return error_fail(error, "podman did not list its containers (status %d)", status);
    for (size_t i = 0; i < json_array_size(reply) && i < CONTAINER_LIMIT; i++)
        if (!is_infra(json_array_get(reply, i)))
            json_array_append_new(containers, describe(json_array_get(reply, i)));
    return 0;
}
