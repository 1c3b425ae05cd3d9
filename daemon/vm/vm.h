/*
 * A project's VM, as requests see it. These calls are for any thread but the loop's: each hands
 * its work to the loop, which owns the state, and waits.
 */
#pragma once

#include "daemon/channel/guest.h"
#include "daemon/policy/live_policy.h"
#include "daemon/vm/goal.h"
#include "model/hint.h"
#include "model/status.h"

#define AUTO_VM __attribute__((cleanup(vm_release_at)))

/* Keeps the VM's object alive until released. The project must have a record. */
struct vm *vm_acquire(const struct project *project);
void vm_release_at(struct vm **vm);

/* Makes the object of a throwaway VM, and acquires it. It lasts until the VM is removed. */
struct vm *vm_create_throwaway(const struct vm_throwaway *throwaway);

/* Calls `visit` with each throwaway VM that there is now, oldest first, on the caller's thread. */
typedef void vm_visitor(void *context, const struct project *project, struct vm *vm);
void vm_each_throwaway(vm_visitor *visit, void *context);

/* A project's VM starts with the plan that was last published there. NULL gives NULL. */
struct live_policy *vm_policy(const struct vm *vm);

/*
 * Waits until the goal is reached or has failed, and reports the news to the task meanwhile. If the
 * task is cancelled it gives up waiting, and so does a start that nobody else waits for.
 */
int vm_pursue(struct vm *vm, enum vm_goal goal, const struct task *task, struct error *error);
/* The same, for a goal that is about a snapshot. */
int vm_pursue_for(struct vm *vm, enum vm_goal goal, const char *subject, const struct task *task,
                  struct error *error);

/* These pick up where an earlier yardd left off, without waiting. */
void vm_resume_running(struct vm *vm, const struct vm_facts *facts);
void vm_resume_sleeping(struct vm *vm);
void vm_resume_stopping(struct vm *vm);
/* Its record cannot be read. It shows as failed for that reason, and is left alone. */
void vm_resume_unknown(struct vm *vm, const char *reason);

/* yardd is about to end: writes what is due, and ends the egress processes. VMs run on. */
void vm_let_all_go(void);

/* Fills a status, which the caller frees. */
void vm_read_status(struct vm *vm, struct vm_status *status);
enum vm_state vm_read_state(struct vm *vm);
/* The egress log's entries since a time. Fails if its stored part is newer or damaged. */
json_t *vm_net_log(struct vm *vm, int64_t since, struct error *error);
/* See enforcer_hint_basis. */
struct hint_basis *vm_hint_basis(struct vm *vm);
/* See egress_process_open_control_port. */
void vm_open_control_port(struct vm *vm, uint16_t port, uint16_t guarded_port);
struct guest vm_guest(const struct vm *vm, const struct task *task, int timeout_ms);
/* Joins a client's connection to a new session in the guest. Owns `fd`. */
void vm_attach_session(struct vm *vm, int fd);

/*
 * Unlike the rest, this is for the loop's thread. A subscription has begun or ended, and the topics
 * `usage` and `containers` are worked on only while someone follows them.
 */
void vm_note_subscribers(void);
