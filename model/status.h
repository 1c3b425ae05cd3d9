/* What is known of a VM at one moment. Pure. */
#pragma once

#include "common/net/address.h"
#include "common/os/clock.h"
#include "model/plan.h"

#define AUTO_STATUS __attribute__((cleanup(vm_status_free)))

enum vm_state {
    STATE_STOPPED,
    STATE_STARTING,
    STATE_RUNNING,
    STATE_STOPPING,
    STATE_SLEEPING,
    STATE_FAILED,
    STATE_REMOVED,
    /* No state machine enters these two. `status` finds them out when it is asked. */
    STATE_ABSENT,
    STATE_UNRESPONSIVE,
};

const char *vm_state_name(enum vm_state state);

/* How a running VM was started. After its start it is const, and any thread may hold it. */
struct vm_facts {
    atomic_uint holders;
    const struct plan *plan;
    struct clock_text started;
    bool warm;           /* from a template */
    bool has_containers; /* the data disk had some */
    bool has_builder;    /* its agent offers a BuildKit endpoint */
    json_t *ticket;      /* the backend's own; see struct backend_vm. May be NULL. */
    /* The rest is known only of a VM that boots yard's image, as `image.id` shows. */
    struct image_summary image;
    enum accelerator accelerator;
    char accelerator_reason[640];
    struct vm_isolation {
        enum isolation_tier tier;
        char process_accelerator[16]; /* what the host sees the VM's process use */
        char guest_cpu[64];           /* the hypervisor that the guest's CPU names */
    } isolation;
};

/* Holds the plan, and notes the time. */
struct vm_facts *vm_facts_new(const struct plan *plan);
/* These accept NULL. */
const struct vm_facts *vm_facts_hold(const struct vm_facts *facts);
void vm_facts_release(const struct vm_facts *facts);
void vm_facts_replace(const struct vm_facts **slot, const struct vm_facts *facts);
/* "warm" or "cold". */
const char *vm_facts_start_name(const struct vm_facts *facts);
/* {tier, evidence}, or null if it is not known. */
json_t *vm_facts_isolation_to_json(const struct vm_facts *facts);

/* A port of the guest, and where it is on the host. */
struct port_status {
    enum transport transport;
    uint16_t guest_port;
    uint16_t host_port; /* 0 if it could not be opened; the note says why */
    struct address_text host_addresses[2];
    size_t host_address_count;
    char note[128];
};

/* Sorted by the guest's port. */
struct port_statuses {
    struct port_status *items;
    size_t count;
};

/* [{transport, guest_port, host_port, host_addresses, note}]; `host_port` is null for a clash. */
json_t *port_statuses_to_json(const struct port_statuses *ports);

enum egress_state {
    EGRESS_STOPPED,    /* the VM needs none now */
    EGRESS_CONNECTING, /* the process runs, and the guest has not answered it yet */
    EGRESS_UP,
    EGRESS_DOWN, /* it ended or could not be started, and the VM has no network */
};

const char *egress_state_name(enum egress_state state);

struct egress_status {
    enum egress_state state;
    char reason[256];    /* why it is down */
    pid_t pid;           /* 0 unless it runs */
    uint64_t generation; /* of the rules that it has confirmed */
    unsigned restarts;
    /* When the VM last reached each limit, by clock_now(); 0 if it never has. */
    int64_t at_connection_limit, at_lookup_limit;
    char confinement[128]; /* words for what confines it, with a space between each two */
};

struct vm_status {
    enum vm_state state;
    char *reason;
    const struct plan *plan;      /* as last configured; NULL if it never was */
    const struct vm_facts *facts; /* NULL unless it runs */
    char *firewall;               /* as the guest listed it when it was last loaded; may be NULL */
    uint64_t policy_generation;
    struct egress_status egress;
    struct port_statuses ports;
};

void vm_status_free(struct vm_status *status);
