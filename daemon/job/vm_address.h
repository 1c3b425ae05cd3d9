/* The name and the folders by which a backend knows one VM. Nothing here blocks. */
#pragma once

#include "backends/backend.h"

/* How the run folders of projects' VMs and of builders begin. */
#define VM_FOLDER_PREFIX "m-"
#define BUILDER_FOLDER_PREFIX "w-"

/* `vm` points into the rest, so an address must not be copied. */
struct vm_address {
    struct backend_vm vm;
    char name[sizeof(BACKEND_VM_PREFIX) + NAME_MAX];
    char run_folder[PATH_MAX], state_folder[PATH_MAX];
};

/* `ticket` is borrowed, and may be NULL. */
void vm_address_of_project(struct vm_address *address, const struct project *project,
                           const struct backend *backend, const json_t *ticket);
/* That of a VM with nothing but a run folder, given the folder's own name. */
void vm_address_of_folder(struct vm_address *address, const char *name);
/* A new one, which the next yardd would clear away. */
void vm_address_of_new_builder(struct vm_address *address);
