/*
 * What yardd asks of whatever runs its VMs. Every call blocks, and runs on the thread of the VM's
 * current job. A backend keeps what it must remember in the machine's folder, so that a later
 * yardd can take over.
 */
#pragma once

#include "common/json.h"
#include "common/os/host.h"
#include "common/os/task.h"
#include "common/protocol/channel.h"

enum backend_capability {
    BACKEND_CONCURRENT = 1 << 0,      /* several VMs run at once */
    BACKEND_FIREWALL = 1 << 1,        /* the guest loads yard's rules */
    BACKEND_HOST_EGRESS = 1 << 2,     /* its only way out is through yardd */
    BACKEND_READONLY_SHARES = 1 << 3, /* the host holds a whole share read-only */
    BACKEND_GUARDED_FOLDERS = 1 << 4, /* and also a folder inside a writable one */
    BACKEND_GUEST_ROOT = 1 << 5,      /* the user may be the guest's root */
    BACKEND_WARM_START = 1 << 6,
    BACKEND_SNAPSHOTS = 1 << 7, /* and throwaway VMs, which rest on the same disks */
    /* It runs yard's image as a `machine`. Any other has another tool keep an `instance`. */
    BACKEND_AGENT = 1 << 8,
};

enum accelerator {
    ACCELERATOR_AUTO,
    ACCELERATOR_KVM,
    ACCELERATOR_TCG,
};

/* Processes that a running machine cannot do without. */
enum machine_part {
    MACHINE_HYPERVISOR,
    MACHINE_FILE_SERVER,
    MACHINE_PART_COUNT,
};

struct backend_host {
    enum accelerator accelerator; /* never AUTO */
    char reason[640];             /* why it is not KVM, unless the user chose so */
    char fingerprint[65];         /* changes when a saved machine may no longer load */
};

struct backend_needs {
    const char *kernel; /* for trying whether a guest runs under KVM; may be NULL */
    uint64_t memory;
    bool kvm; /* emulation would be refused */
};

struct machine {
    const char *folder; /* its own, inside the run folder */
    const struct host_architecture *architecture;
    enum accelerator accelerator;
    unsigned cpus;
    uint64_t memory;
    const char *kernel, *initrd; /* both NULL for a machine that boots nothing */
    const char *base_disk;       /* stays unchanged */
    const char *system_disk;     /* made afresh on top of base_disk */
    const char *data_disk;       /* grown to data_bytes */
    const char *data_folder;     /* where its later overlays will be; may be NULL */
    uint64_t data_bytes;
    const json_t *backing; /* the paths of all disks below these */
    const char *template;  /* a folder that `save` filled, or NULL to boot */
    const json_t *shares;  /* [{path, writable, pinned, readonly}], parents first */
    const char *project;   /* the one among them whose owner the guest's user acts as */
};

#define INSTANCE_PREFIX "yard-"

struct instance {
    const char *name;   /* INSTANCE_PREFIX and the project's id */
    const char *folder; /* for the backend's own files; it lasts as long as the instance */
    const json_t *plan;
    /* With BACKEND_FIREWALL: nftables rules, a word that they show, and lines for /etc/hosts. */
    const char *ruleset, *mark, *hosts;
};

typedef int instance_function(const struct instance *instance, const struct task *task,
                              struct error *error);

/* The task's environment is never NULL. */
struct instance_driver {
    const char *program;
    const char *stop_command; /* for a user to type before a name, without BACKEND_CONCURRENT */
    /* With BACKEND_FIREWALL: the guest's network, whose gateway is the host's loopback. */
    struct instance_network {
        const char *subnet, *gateway, *resolver;
    } network;

    /* Refuses what the tool cannot be told. Pure. */
    int (*check_plan)(const json_t *plan, struct error *error);
    /* All of the user's instances, yard's or not: each name, and whether it runs or is starting. */
    json_t *(*list)(const struct task *task, struct error *error);
    /* The second brings a stopped instance in line with the plan. */
    instance_function *create, *update;
    /*
     * Gives {socket, ssh, pid, folder}: the engine, ssh's arguments and, if known, the VM's process
     * and disk folder. Fails with ERROR_BUSY if another VM is in the way.
     */
    json_t *(*start)(const struct instance *instance, const struct task *task, struct error *error);
    instance_function *stop, *remove;
};

struct backend {
    const char *name;
    unsigned capabilities;
    /* Without BACKEND_AGENT, only this is set. With it, all the rest is. */
    const struct instance_driver *instances;

    /* Adds findings on what it needs of the host. */
    void (*examine)(const struct backend_needs *needs, json_t *findings, const struct task *task);
    /* `kernel` is for trying whether a guest really runs. */
    int (*probe)(enum accelerator wanted, const char *kernel, struct backend_host *host,
                 const struct task *task, struct error *error);
    /* When it returns, the guest runs and the machine's sockets take connections. */
    int (*start)(const struct machine *machine, const struct task *task, struct error *error);
    /* Offers the shares to the running guest. `file_limit` gets how many files may be in use. */
    int (*share)(const struct machine *machine, uint64_t *file_limit, const struct task *task,
                 struct error *error);
    /* Pauses the guest and writes its state into a folder. Needs BACKEND_WARM_START. */
    int (*save)(const struct machine *machine, const char *template, const struct task *task,
                struct error *error);
    /* Gives the running machine's data disk a size, which is no less than the one it has. */
    int (*grow_disk)(const char *folder, uint64_t bytes, const struct task *task,
                     struct error *error);
    /* Has the running machine write to a new overlay of its data disk. Needs BACKEND_SNAPSHOTS. */
    int (*switch_disk)(const char *folder, const char *overlay, const struct task *task,
                       struct error *error);
    /* Pulls the plug, and removes what `start` made. Works on any remains, or on none. */
    int (*destroy)(const char *folder, struct error *error);

    /* A process handle, or -1 if that part does not run. */
    int (*watch)(const char *folder, enum machine_part part);
    /* What the host can see of a machine: {accelerator, memory, confinement: {part: [what]}}. */
    json_t *(*inspect)(const char *folder);
    /* The last words of its processes. Caller frees. */
    char *(*complaints)(const char *folder);
    /* Stops the backend's own helpers. Machines run on. */
    void (*rest)(const char *run_folder);
};

/* The first is the default, and the last NULL. Nothing below blocks. */
extern const struct backend *const backends[];

/* These two give NULL if there is no such backend. */
const struct backend *backend_find(const char *name);
const struct backend *backend_with(enum backend_capability capability);
/* The one that a plan names, or the default. */
const struct backend *backend_of(const json_t *plan);
bool backend_can(const struct backend *backend, enum backend_capability capability);
/* Fails without the capability, saying that `what` needs it and which backend has it. */
int backend_require(const struct backend *backend, enum backend_capability capability,
                    const char *what, struct error *error);
json_t *backend_list_capabilities(const struct backend *backend);

const char *accelerator_name(enum accelerator accelerator);
bool accelerator_parse(const char *name, enum accelerator *accelerator);

/* Where a machine's channel and console listen. Caller frees. */
char *machine_channel_socket(const char *folder, enum channel_port port);
char *machine_console_socket(const char *folder);
