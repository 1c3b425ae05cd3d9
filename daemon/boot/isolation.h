#pragma once

#include <stdbool.h>

#include "common/os/host.h"

/*
 * Whether hardware isolates a guest, given the accelerator that the host sees its process use and
 * the hypervisor that the guest's CPU names. Pure.
 */
bool isolation_is_by_hardware(const struct host_architecture *architecture,
                              const char *process_accelerator, const char *cpu_signature);
