/*
 * What the backends share whose VMs another program keeps. Such a VM is reached through a socket
 * that the program forwards, and through ssh.
 */
#pragma once

#include <sys/types.h>

#include "backends/backend.h"

/* How to reach a running VM. */
struct tool_vm_access {
    const char *socket;          /* libpod's */
    bool socket_is_reused;       /* the program gives the same path to its next VM */
    const struct text_list *ssh; /* "ssh" and its arguments */
    pid_t pid;                   /* the VM's process, or 0 */
    const char *folder;          /* where its disks are, or NULL */
};

enum tool_vm_state {
    TOOL_VM_ABSENT,
    TOOL_VM_STOPPED,
    TOOL_VM_RUNNING,
};

/* Makes the ticket that the next four read. */
void tool_vm_fill_started(const struct tool_vm_access *access, struct backend_started *started);
/* A backend's `open_engine`, `inspect`, `measure` and `shell`. */
int tool_vm_open_engine(const struct backend_vm *vm);
void tool_vm_inspect(const struct backend_vm *vm, struct backend_view *view,
                     const struct task *task);
void tool_vm_measure(const struct backend_vm *vm, struct backend_usage *usage,
                     const struct task *task);
extern const struct backend_shell tool_vm_shell;

/* The rest block. The first two ask the backend's `list`. */
int tool_vm_find(const struct backend *backend, const struct backend_vm *vm,
                 enum tool_vm_state *state, const struct task *task, struct error *error);
/* Adds findings on whether the backend's program and ssh are installed, and the program works. */
void tool_vm_examine(const struct backend *backend, json_t *findings, const struct task *task);
/* Removes the VM's run folder and its state folder. */
int tool_vm_remove_folders(const struct backend_vm *vm, struct error *error);
