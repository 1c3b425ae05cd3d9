/*
 * What yardd asks of whatever runs its VMs. A backend fills one `struct backend`: a few calls that
 * every backend has, and a table for each further thing that it can do. No required call assumes
 * that the VM is on this machine.
 *
 * yardd calls a backend only through backends/calls.h, which gives each call a deadline. A call
 * that takes a task blocks, runs on a job's or a request's thread, and must return soon after the
 * task is cancelled or its deadline has passed. A call that takes none must not block, and may run
 * on the loop. A backend keeps what it must remember in the VM's folders or its ticket, so that a
 * later yardd can take over.
 */
#pragma once

#include "common/os/host.h"
#include "common/os/task.h"
#include "common/protocol/channel.h"
#include "model/capability.h"
#include "model/plan.h"

/* Names one VM. */
struct backend_vm {
    const char *name;       /* BACKEND_VM_PREFIX and the project's id */
    const char *run_folder; /* the VM's own, for what lasts only while it runs */
    /* For the backend's files that last as long as the VM. The backend creates it if it needs it.
     */
    const char *state_folder;
    /* What `start` gave to find the running VM again. yardd stores it unread. May be NULL. */
    const json_t *ticket;
};

#define BACKEND_VM_PREFIX "yard-"

/* For a backend with an `image` table: the files of this machine that the VM boots from. */
struct backend_boot {
    const struct host_architecture *architecture;
    enum accelerator accelerator; /* never AUTO */
    const char *kernel, *initrd;  /* both NULL for a VM that boots nothing */
    const char *system_disk;      /* made afresh on top of the first of system_backing */
    const char *data_disk;        /* grown to data_bytes */
    const char *data_folder;      /* where its later overlays will be; may be NULL */
    uint64_t data_bytes;
    /*
     * All the qcow2 files below each disk, the nearest first. They are listed here because a VM may
     * have written the names in their headers. `data_backing` may be NULL for none.
     */
    const struct text_list *system_backing, *data_backing;
    const char *template; /* a folder that `memory->save` filled, or NULL to boot */
    bool primed;          /* that guest has this very data disk mounted, and podman answers */
};

/* For a backend with a `network` table: what the guest must load before anything else runs. */
struct backend_firewall {
    const char *ruleset; /* for nftables */
    const char *mark;    /* a word that the loaded rules show */
    const char *hosts;   /* lines for /etc/hosts */
};

/* What a VM should be. */
struct backend_spec {
    struct backend_vm vm;
    const struct plan *plan; /* its size, its shares and the backend's own keys */
    const struct backend_boot *boot;
    const struct backend_firewall *firewall;
};

/* The caller frees both. */
struct backend_started {
    json_t *ticket;    /* may be NULL */
    char *data_folder; /* where the backend keeps the VM's disks, if on this machine; or NULL */
};

/* All VMs that a backend knows for this user, yard's or not. */
struct backend_listing {
    struct text_list names;
    struct text_list running; /* those of them that run or are starting */
};

/* The things without which a running VM is of no use. */
enum vm_part {
    PART_HYPERVISOR,
    PART_FILE_SERVER,
    PART_COUNT,
};

/* What can be seen of a VM from outside. A backend leaves zeroed what it does not know. */
struct backend_view {
    uint64_t memory; /* bytes in use */
    char accelerator[16];
    bool confined;                            /* whether the next means anything */
    struct text_list confinement[PART_COUNT]; /* such as "seccomp" */
    bool part_runs[PART_COUNT];
    struct text_list notices; /* what its parts have lately had to tell the user */
};

/* What a running VM takes of the host. */
struct backend_usage {
    uint64_t memory; /* as in backend_view */
    bool knows_cpu;
    uint64_t cpu_microseconds; /* on all cores together, since it started */
};

struct backend_needs {
    const char *kernel; /* for trying whether a guest runs under KVM; may be NULL */
    uint64_t memory;
    bool kvm; /* emulation would be refused */
};

struct backend_host {
    enum accelerator accelerator; /* never AUTO */
    char reason[640];             /* why it is not KVM, unless the user chose so */
    char fingerprint[65];         /* changes when a saved VM may no longer load */
};

/* It boots yard's own image and data disk, and a VM is nothing but those once it has stopped. */
struct backend_image {
    /* `kernel` is for trying whether a guest really runs. */
    int (*probe)(enum accelerator wanted, const char *kernel, struct backend_host *host,
                 const struct task *task, struct error *error);
};

/* yard's agent runs in the guest. Each call gives a new non-blocking byte stream, or -1. */
struct backend_channel {
    int (*open)(const struct backend_vm *vm, enum channel_port port);
    int (*open_console)(const struct backend_vm *vm);
};

struct backend_events {
    /*
     * A descriptor that becomes readable when that part has ended, or -1 if it does not run. If it
     * is a process handle, waits for the guest stretch while that process works.
     */
    int (*watch)(const struct backend_vm *vm, enum vm_part part);
    /* The last words of its parts. Caller frees. */
    char *(*complaints)(const struct backend_vm *vm);
};

/* It offers the plan's shares once the guest runs. Any other backend does so in `start`. */
struct backend_shares {
    int (*offer)(const struct backend_spec *spec, const struct task *task, struct error *error);
};

struct backend_memory {
    /* Pauses the guest and writes its state into a folder, from which others can start. */
    int (*save)(const struct backend_spec *spec, const char *template, const struct task *task,
                struct error *error);
};

struct backend_disks {
    /* Gives the running VM's data disk a size, which is no less than the one it has. */
    int (*grow)(const struct backend_vm *vm, uint64_t bytes, const struct task *task,
                struct error *error);
    /* Has the running VM write to a new overlay of its data disk. */
    int (*switch_to)(const struct backend_vm *vm, const char *overlay, const struct task *task,
                     struct error *error);
};

/* The guest has a network of its own, whose gateway is the host's loopback, and loads a firewall.
 */
struct backend_network {
    const char *subnet, *gateway, *resolver;
};

/* The user can get a shell in the guest by running a program. */
struct backend_shell {
    /* Adds ssh's arguments for the running VM. */
    void (*command)(const struct backend_vm *vm, struct text_list *arguments);
};

struct backend {
    const char *name;
    const char *tool;      /* what messages say does the work, such as "limactl" */
    unsigned capabilities; /* those of enum capability that no table below implies */
    int start_limit_ms;    /* for `create` and for `start`; 0 for the usual limit */
    /* Without CAPABILITY_CONCURRENT: what a user types before a VM's name to stop it. */
    const char *stop_command;
    /* The variables that decide where its VMs are kept, then NULL. May be NULL. */
    const char *const *placing_variables;

    /* `run_folder` holds the run folders of this yardd's VMs. */
    int (*list)(const char *run_folder, struct backend_listing *listing, const struct task *task,
                struct error *error);
    /* Makes the VM or, if it `exists` and is stopped, brings it in line with the spec. */
    int (*create)(const struct backend_spec *spec, bool exists, const struct task *task,
                  struct error *error);
    /* When it returns, the guest runs. Fails with ERROR_BUSY if another VM is in the way. */
    int (*start)(const struct backend_spec *spec, struct backend_started *started,
                 const struct task *task, struct error *error);
    /*
     * These two work on a VM in any state, on its remains, or on none. Both remove `run_folder`,
     * and the second also what the backend has put in `state_folder`.
     */
    int (*stop)(const struct backend_vm *vm, const struct task *task, struct error *error);
    int (*remove)(const struct backend_vm *vm, const struct task *task, struct error *error);
    /* A new non-blocking stream to libpod's API, or -1. NULL if `channel` is the way there. */
    int (*open_engine)(const struct backend_vm *vm);

    /* All the rest may be NULL. */

    /* Refuses a plan that it cannot carry out. Pure. */
    int (*check_plan)(const struct plan *plan, struct error *error);
    /* Adds findings, as common/advice.h makes them, on what it needs of the host. */
    void (*examine)(const struct backend_needs *needs, json_t *findings, const struct task *task);
    void (*inspect)(const struct backend_vm *vm, struct backend_view *view,
                    const struct task *task);
    /* It is called every few seconds for each VM, so it must be cheap, and ask the guest nothing.
     */
    void (*measure)(const struct backend_vm *vm, struct backend_usage *usage,
                    const struct task *task);
    /* yardd is about to end: stops the backend's own helpers. VMs run on. */
    void (*stop_helpers)(const char *run_folder, const struct task *task);

    const struct backend_image *image;     /* implies CAPABILITY_OWN_IMAGE */
    const struct backend_channel *channel; /* implies CAPABILITY_AGENT, HOST_EGRESS and FIREWALL */
    const struct backend_events *events;
    const struct backend_shares *shares;
    const struct backend_memory *memory;   /* implies CAPABILITY_WARM_START */
    const struct backend_disks *disks;     /* implies CAPABILITY_SNAPSHOTS */
    const struct backend_network *network; /* implies CAPABILITY_FIREWALL */
    const struct backend_shell *shell;
};

void backend_started_free(struct backend_started *started);
void backend_listing_free(struct backend_listing *listing);
void backend_view_free(struct backend_view *view);
/* "hypervisor" or "file_server". */
const char *backend_part_name(enum vm_part part);

/* Those that it declares, and those that its tables imply. */
unsigned backend_capabilities(const struct backend *backend);
bool backend_can(const struct backend *backend, enum capability capability);
void backend_list_capabilities(const struct backend *backend, struct text_list *names);
