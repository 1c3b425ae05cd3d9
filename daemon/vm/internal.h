/* What the files of daemon/vm share. All of it is for the loop's thread. */
#pragma once

#include <sys/queue.h>

#include "common/log.h"
#include "common/loop/listener.h"
#include "common/loop/loop.h"
#include "daemon/forward/forwards.h"
#include "daemon/lifecycle/jobs.h"
#include "daemon/vm/goal.h"

struct vm_order {
    enum vm_goal goal;
    char *subject; /* may be NULL */
    /* Both may be NULL. `error` is NULL on success. */
    void (*news)(void *context, enum task_news news, const char *text);
    void (*done)(void *context, const struct error *error);
    void *context;
    TAILQ_ENTRY(vm_order) next;
};

/* The totals from which the next `usage` event takes its rates. */
struct vm_usage_sample {
    int64_t time; /* by clock_now; 0 if there is no sample */
    struct backend_usage host;
    struct egress_traffic traffic;
};

struct vm {
    /* These stay the same, so other threads may read them. */
    struct live_policy *policy;
    struct vm_connections *connections;

    struct project project;
    enum vm_state state;
    char *reason;
    const struct plan *plan;      /* for the next start; NULL until there is one */
    const struct vm_facts *facts; /* NULL unless it runs */
    struct policy_follower *follower;
    struct policy_scope scope;
    struct text_list own_environment; /* of a throwaway VM */

    TAILQ_HEAD(vm_orders, vm_order) waiting, served;
    struct vm_work *work; /* the current job */

    struct log_file *log;
    struct forwards *forwards;
    struct listener *socket;
    struct vm_monitor *monitor; /* while it runs */
    struct timer *restart;
    unsigned crashes;
    int64_t last_crash;
    enum egress_state egress_announced;
    int64_t net_announced; /* by clock_wall */
    struct vm_usage_sample usage;
    struct container_events *container_events; /* while it runs and someone follows them */

    unsigned clients; /* open connections, each of which keeps it awake */
    int64_t last_use;
    unsigned holders;
    LIST_ENTRY(vm) sibling;
};

/* table.c */
struct vm *vm_table_acquire(const struct project *project);
struct vm *vm_table_add_throwaway(const struct vm_throwaway *throwaway);
void vm_table_release(struct vm *vm);
/* Calls `visit` with each VM. */
void vm_table_each(void (*visit)(struct vm *vm, void *context), void *context);
/* A connection to the VM, which is the context, began or ended. */
void vm_table_note_client(void *context, bool opened);

/* announce.c: each tells subscribers of a change in the VM. */
loop_function vm_announce_state, vm_announce_ports, vm_announce_egress, vm_announce_network;
/* Begins or ends the announcing of its containers, as its state and the subscribers require. */
void vm_announce_review_containers(struct vm *vm);

/* states.c */
/* The order is copied. */
void vm_states_order(struct vm *vm, const struct vm_order *order);
/* Takes back the order with this context, whose functions are then not called. */
void vm_states_withdraw(struct vm *vm, const void *context);
void vm_states_enter(struct vm *vm, enum vm_state state, const char *reason);

/* work.c: runs a job, passes its news to the served orders, then calls `done`. */
typedef void vm_work_done(struct vm *vm, enum vm_goal goal, const struct job *job,
                          const struct error *error);
void vm_work_begin(struct vm *vm, enum vm_goal goal, enum job_kind kind, vm_work_done *done);
enum vm_goal vm_work_goal(const struct vm_work *work);
enum job_kind vm_work_kind(const struct vm_work *work);
/* Tells an order that has come late, or that must wait, what the job is at. */
void vm_work_tell_stage(const struct vm_work *work, const struct vm_order *order, bool is_served);
void vm_work_cancel(struct vm_work *work);
bool vm_work_is_cancelled(const struct vm_work *work);
/* The error of work on that goal which a stop has cut short. */
void vm_work_explain_cancellation(enum vm_goal goal, struct error *error);

/* socket.c */
int vm_socket_open(struct vm *vm, struct error *error);
void vm_socket_close(struct vm *vm);

/* monitor.c */
void vm_monitor_begin(struct vm *vm);
/* The guest is powering off, so its end is a stop and no crash. */
loop_function vm_monitor_expect_end;
void vm_monitor_end(struct vm *vm);

/* usage.c: begins or ends the measuring of VMs, as the subscribers require. */
void vm_usage_review(void);
