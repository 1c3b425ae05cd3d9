/*
 * Keeps one VM's confined egress process, which alone reads what the guest sends out. The process
 * runs only between egress_process_start and egress_process_stop. If it ends in between, the VM has
 * no network until it has been started again, which happens by itself. Loop thread only.
 */
#pragma once

#include "common/json.h"
#include "common/loop/loop.h"
#include "model/egress_rules.h"
#include "model/status.h"

struct egress_process;

struct egress_process_handler {
    /* A new connection to the egress port of the VM's channel, or -1. It must not block. */
    int (*dial)(void *context);
    /* The guest says that it is about to power off. May be NULL. */
    void (*power_off)(void *context);
    /* What egress_process_status gives has changed. May be NULL. */
    void (*changed)(void *context);
    /* The log has new entries. Called a few times a second at most. May be NULL. */
    void (*logged)(void *context);
};

/* `log_path` is the file that keeps the egress log, and may be NULL. It refuses all at first. */
struct egress_process *egress_process_new(const char *log_path,
                                          const struct egress_process_handler *handler,
                                          void *context);
/* Stops it. Every `in_force` that is still due is called first. */
void egress_process_free(struct egress_process *egress);

/* Starts the process unless it runs, so that it is ready by the time the guest is. */
void egress_process_start(struct egress_process *egress);
/* The same, and connects it to the guest, now and whenever the connection is lost. */
void egress_process_connect(struct egress_process *egress);
/* Cuts all the guest's connections, and dials no more. The process runs on. */
void egress_process_disconnect(struct egress_process *egress);
/* Ends the process. The log stays. */
void egress_process_stop(struct egress_process *egress);

/*
 * Copies the rules, unless it has a later generation, and cuts the connections that they no longer
 * permit. `in_force`, which may be NULL, is called once and maybe at once, when no older rules can
 * let anything through: the process has confirmed these, or does not run. One that does not confirm
 * in time is ended.
 */
void egress_process_apply(struct egress_process *egress, const struct egress_rules *rules,
                          loop_function *in_force, void *context);
/*
 * For `yard verify`: lets the guest reach one more port of the host's loopback, for a minute; 0
 * closes it. `guarded_port` stays closed. Meanwhile, tries at either are kept out of the log.
 */
void egress_process_open_control_port(struct egress_process *egress, uint16_t port,
                                      uint16_t guarded_port, loop_function *in_force,
                                      void *context);

struct egress_status egress_process_status(const struct egress_process *egress);

/* The bytes that the present process has exchanged with servers, by its own account. */
struct egress_traffic {
    int64_t time; /* of that account, by clock_now; 0 if it has given none */
    uint64_t sent, received;
};

/* Asks for a new account, which egress_process_traffic gives once it has come. */
void egress_process_ask_traffic(struct egress_process *egress);
struct egress_traffic egress_process_traffic(const struct egress_process *egress);

/* Calls `done`, once and maybe at once, when the log has all that the guest has asked so far. */
void egress_process_flush_log(struct egress_process *egress, loop_function *done, void *context);
/* See egress_log_list. */
json_t *egress_process_log(const struct egress_process *egress, int64_t since);
/*
 * NULL, or why the log's file was refused, naming it. Such a file is left as it is, and the log is
 * kept in memory only. The text is borrowed until the next call of egress_process_start.
 */
const char *egress_process_log_problem(const struct egress_process *egress);
