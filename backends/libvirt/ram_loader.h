/*
 * Copies a template's RAM into a new VM's. It begins as soon as the jail has made that RAM, so most
 * of it is done while libvirt starts QEMU, which leaves the RAM of an incoming migration alone.
 */
#pragma once

#include "backends/backend.h"

#define AUTO_RAM_LOADER __attribute__((cleanup(ram_loader_free_at)))

struct ram_loader;

/* Gives NULL if the spec has no template. Borrows the spec. */
struct ram_loader *ram_loader_begin(const struct backend_spec *spec);
/* Once the VM's process runs: helps with the rest, and waits until all is copied. */
int ram_loader_finish(struct ram_loader *loader, const struct task *task, struct error *error);
/* Gives up what is left. Accepts NULL. */
void ram_loader_free_at(struct ram_loader **loader);
