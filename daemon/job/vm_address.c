#include "daemon/job/vm_address.h"

#include <stdio.h>

#include "common/digest.h"
#include "common/text.h"
#include "store/home.h"
#include "store/project.h"

void vm_address_of_folder(struct vm_address *address, const char *name)
{
    snprintf(address->name, sizeof(address->name), BACKEND_VM_PREFIX "%s", name);
    snprintf(address->run_folder, sizeof(address->run_folder), "%s/%s", home_places()->run, name);
    text_store(address->state_folder, sizeof(address->state_folder), address->run_folder);
    address->vm = (struct backend_vm){.name = address->name,
                                      .run_folder = address->run_folder,
                                      .state_folder = address->state_folder};
}

void vm_address_of_project(struct vm_address *address, const struct project *project,
                           const struct backend *backend, const json_t *ticket)
{
    AUTO_FREE char *folder_name = text_format(VM_FOLDER_PREFIX "%s", project->id);
    AUTO_FREE char *state_folder = project_file(project, backend->name);
    vm_address_of_folder(address, folder_name);
    snprintf(address->name, sizeof(address->name), BACKEND_VM_PREFIX "%s", project->id);
    text_store(address->state_folder, sizeof(address->state_folder), state_folder);
    address->vm.ticket = ticket;
}

void vm_address_of_new_builder(struct vm_address *address)
{
    AUTO_FREE char *folder_name = text_format(BUILDER_FOLDER_PREFIX "%s", digest_random(8).text);
    vm_address_of_folder(address, folder_name);
}
