/* What can be asked of a VM, and what a throwaway one is made from. */
#pragma once

#include "daemon/policy/scope.h"

enum vm_goal {
    VM_WAKE,   /* make it run */
    VM_UP,     /* and check one that already does */
    VM_COLD,   /* the same, without a template */
    VM_ADOPT,  /* take over the VM of an earlier yardd */
    VM_RECORD, /* if it runs or sleeps, store what a later yardd needs again */
    VM_STOP,
    VM_SLEEP,     /* unless it is in use */
    VM_SLEEP_NOW, /* even if it is */
    VM_CLEAR,     /* after a crash */
    VM_REMOVE,
    VM_SNAPSHOT_SAVE,
    VM_SNAPSHOT_RESTORE,
    VM_SNAPSHOT_REMOVE,
};

struct vm;

struct vm_throwaway {
    const struct project *project; /* from project_throwaway */
    const struct plan *plan;
    const struct vm *parent; /* whose live policy it follows; NULL for no network */
    /* Its `environment` must be set, and is also that of the VM's jobs. */
    struct policy_scope scope;
};
