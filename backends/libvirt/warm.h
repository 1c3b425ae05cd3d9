/*
 * Saving a VM and loading it into another. RAM is a shared file that is copied sparsely,
 * outside QEMU; a migration with `x-ignore-shared` carries only the devices' state.
 */
#pragma once

#include "backends/backend.h"
#include "backends/libvirt/libvirt_client.h"

#define WARM_RAM_FILE "ram"

int warm_save(const struct libvirt_client *connection, virDomainPtr domain,
              const struct backend_spec *spec, const char *template, const struct task *task,
              struct error *error);
/* The domain is paused and waits for a migration. Its RAM has been filled already. */
int warm_load(const struct libvirt_client *connection, virDomainPtr domain,
              const struct backend_spec *spec, const struct task *task, struct error *error);
