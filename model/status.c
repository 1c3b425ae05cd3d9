#include "model/status.h"

#include <stdlib.h>

const char *vm_state_name(enum vm_state state)
{
    static const char *const names[] = {
        [STATE_STOPPED] = "stopped",           [STATE_STARTING] = "starting",
        [STATE_RUNNING] = "running",           [STATE_STOPPING] = "stopping",
        [STATE_SLEEPING] = "sleeping",         [STATE_FAILED] = "failed",
        [STATE_REMOVED] = "removed",           [STATE_ABSENT] = "absent",
        [STATE_UNRESPONSIVE] = "unresponsive",
    };
    return names[state];
}

const char *egress_state_name(enum egress_state state)
{
    static const char *const names[] = {
        [EGRESS_STOPPED] = "stopped",
        [EGRESS_CONNECTING] = "connecting",
        [EGRESS_UP] = "up",
        [EGRESS_DOWN] = "down",
    };
    return names[state];
}

struct vm_facts *vm_facts_new(const struct plan *plan)
{
    struct vm_facts *facts = memory_new(sizeof(*facts));
    atomic_init(&facts->holders, 1);
    facts->plan = plan_hold(plan);
    facts->started = clock_stamp();
    return facts;
}

const struct vm_facts *vm_facts_hold(const struct vm_facts *facts)
{
    if (facts)
        atomic_fetch_add(&((struct vm_facts *)facts)->holders, 1);
    return facts;
}

void vm_facts_release(const struct vm_facts *facts)
{
    struct vm_facts *own = (struct vm_facts *)facts;
    if (!own || atomic_fetch_sub(&own->holders, 1) > 1)
        return;
    plan_release(own->plan);
    json_decref(own->ticket);
    free(own);
}

void vm_facts_replace(const struct vm_facts **slot, const struct vm_facts *facts)
{
    const struct vm_facts *old = *slot;
    *slot = vm_facts_hold(facts);
    vm_facts_release(old);
}

const char *vm_facts_start_name(const struct vm_facts *facts)
{
    return facts->warm ? "warm" : "cold";
}

json_t *vm_facts_isolation_to_json(const struct vm_facts *facts)
{
    if (!facts || !*facts->image.id)
        return json_null();
    const struct vm_isolation *isolation = &facts->isolation;
    json_t *evidence = json_object();
    json_object_set_new(evidence, "hypervisor_process",
                        json_printable(isolation->process_accelerator));
    json_object_set_new(evidence, "guest_cpu", json_printable(isolation->guest_cpu));
    json_t *object = json_object();
    json_object_set_new(object, "tier", json_string(isolation_tier_names[isolation->tier]));
    json_object_set_new(object, "evidence", evidence);
    return object;
}

static json_t *port_status_to_json(const struct port_status *port)
{
    json_t *addresses = json_array();
    for (size_t i = 0; i < port->host_address_count; i++)
        json_array_append_new(addresses, json_string(port->host_addresses[i].text));
    json_t *object = json_object();
    json_object_set_new(object, "transport", json_string(transport_name(port->transport)));
    json_object_set_new(object, "guest_port", json_integer(port->guest_port));
    json_object_set_new(object, "host_port",
                        port->host_port ? json_integer(port->host_port) : json_null());
    json_object_set_new(object, "host_addresses", addresses);
    json_object_set_new(object, "note", json_printable(port->note));
    return object;
}

json_t *port_statuses_to_json(const struct port_statuses *ports)
{
    json_t *array = json_array();
    for (size_t i = 0; i < ports->count; i++)
        json_array_append_new(array, port_status_to_json(&ports->items[i]));
    return array;
}

void vm_status_free(struct vm_status *status)
{
    free(status->reason);
    plan_release(status->plan);
    vm_facts_release(status->facts);
    free(status->firewall);
    free(status->ports.items);
    *status = (struct vm_status){0};
}
