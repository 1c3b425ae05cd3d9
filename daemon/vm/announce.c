/* Turns changes in a VM into events. Of a throwaway VM, only the state and the traffic are told. */
#include <stdlib.h>

#include "backends/registry.h"
#include "common/os/clock.h"
#include "daemon/channel/container_events.h"
#include "daemon/events/events.h"
#include "daemon/job/refusals.h"
#include "daemon/vm/internal.h"

static bool is_wanted(const struct vm *vm, enum event_topic topic)
{
    return !vm->project.disposable && events_are_wanted(topic);
}

static json_t *state_and_reason(const char *state, const char *reason)
{
    return json_pack("{ss so}", "state", state, "reason", json_printable(reason));
}

void vm_announce_state(void *context)
{
    const struct vm *vm = context;
    if (events_are_wanted(TOPIC_STATE))
        events_publish(TOPIC_STATE, &vm->project,
                       state_and_reason(vm_state_name(vm->state), vm->reason));
}

void vm_announce_ports(void *context)
{
    const struct vm *vm = context;
    if (!is_wanted(vm, TOPIC_PORTS))
        return;
    const struct port_statuses ports = forwards_list(vm->forwards);
    events_publish(TOPIC_PORTS, &vm->project,
                   json_pack("{so}", "ports", port_statuses_to_json(&ports)));
    free(ports.items);
}

void vm_announce_egress(void *context)
{
    struct vm *vm = context;
    const struct egress_status egress = egress_process_status(vm->connections->egress);
    if (egress.state == vm->egress_announced)
        return;
    vm->egress_announced = egress.state;
    if (egress.state == EGRESS_DOWN)
        log_file_line(vm->log, "the VM has no network for now: %s", egress.reason);
    if (is_wanted(vm, TOPIC_EGRESS))
        events_publish(TOPIC_EGRESS, &vm->project,
                       state_and_reason(egress_state_name(egress.state), egress.reason));
}

void vm_announce_network(void *context)
{
    struct vm *vm = context;
    const int64_t since = vm->net_announced;
    vm->net_announced = clock_wall();
    if (!events_are_wanted(TOPIC_NETWORK))
        return;
    json_t *destinations = refusals_log(vm->connections, since);
    events_publish(TOPIC_NETWORK, &vm->project, json_pack("{so}", "destinations", destinations));
}

static void announce_containers(void *context)
{
    const struct vm *vm = context;
    events_publish(TOPIC_CONTAINERS, &vm->project, json_object());
}

void vm_announce_review_containers(struct vm *vm)
{
    const bool is_followed = vm->state == STATE_RUNNING && !vm->project.disposable &&
                             events_are_wanted_of(TOPIC_CONTAINERS, &vm->project);
    if (!is_followed) {
        container_events_free(vm->container_events);
        vm->container_events = NULL;
    } else if (!vm->container_events) {
        const bool has_agent = backend_can(registry_for_plan(vm->facts->plan), CAPABILITY_AGENT);
        const enum container_events_source source =
            has_agent ? CONTAINER_EVENTS_FROM_LOG : CONTAINER_EVENTS_FROM_ENGINE;
        vm->container_events =
            container_events_new(vm->connections->agent, source, announce_containers, vm);
    }
}
