#pragma once

#include "backends/backend.h"
#include "backends/libvirt/kvm_device.h"

/* With no `kernel`, it only tries the device. */
struct kvm_problem accelerator_find_problem(const char *qemu, const char *kernel,
                                            const struct task *task);
/* The backend's `probe`. KVM is chosen only if a kernel really boots under it. */
int accelerator_probe(enum accelerator wanted, const char *kernel, struct backend_host *host,
                      const struct task *task, struct error *error);
