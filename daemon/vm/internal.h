/* What the files of daemon/vm share. All of it is for the loop's thread. */
#pragma once

#include <sys/queue.h>

#include "common/loop/listener.h"
#include "common/loop/loop.h"
#include "daemon/forward/forwards.h"
#include "daemon/vm/dispatch.h"
#include "daemon/vm/vm.h"
#include "egress/egress.h"

enum vm_state {
    STATE_STOPPED,
    STATE_STARTING,
    STATE_RUNNING,
    STATE_STOPPING,
    STATE_SLEEPING,
    STATE_FAILED,
    STATE_REMOVED,
};

struct order {
    enum vm_goal goal;
    const char *subject; /* lives until `done` */
    /* Both may be NULL. `error` is NULL on success. */
    void (*news)(void *context, enum task_news news, const char *text);
    void (*done)(void *context, const struct error *error);
    void *context;
    TAILQ_ENTRY(order) next;
};

struct vm {
    struct project project;
    enum vm_state state;
    char *reason;
    json_t *plan, *grants, *settings; /* as last configured */
    json_t *facts;                    /* of the running machine */
    json_t *firewall;                 /* as the guest listed it when it was last loaded */

    TAILQ_HEAD(, order) waiting, served;
    struct work *work; /* the current job */

    struct agent_connection *agent;
    struct egress *egress;
    struct forwards *forwards;
    struct listener *socket;
    struct monitor *monitor; /* while it runs */
    struct timer *restart;
    unsigned crashes;
    int64_t last_crash;

    unsigned connections; /* each keeps it awake */
    int64_t last_use;
    unsigned holders;
    LIST_ENTRY(vm) sibling;
};

/* table.c */
struct vm *table_acquire(const struct project *project);
void table_release(struct vm *vm);
void table_note_connection(void *context, bool opened);
void table_log(const struct vm *vm, const char *format, ...) PRINTF_LIKE(2, 3);

/* states.c. The order is copied. */
void states_order(struct vm *vm, const struct order *order);
void states_enter(struct vm *vm, enum vm_state state, const char *reason);
const char *states_name(enum vm_state state);

/* work.c: runs a job, passes its news to the served orders, then calls `done`. */
typedef void work_done(struct vm *vm, enum vm_goal goal, const struct job *job,
                       const struct error *error);
void work_begin(struct vm *vm, enum vm_goal goal, enum job_kind kind, work_done *done);
enum vm_goal work_goal(const struct work *work);
void work_cancel(const struct work *work);

/* socket.c */
int socket_open(struct vm *vm, struct error *error);
void socket_close(struct vm *vm);

/* monitor.c */
void monitor_begin(struct vm *vm);
/* The guest is powering off, so its end is a stop and no crash. */
void monitor_expect_end(struct vm *vm);
void monitor_end(struct vm *vm);
