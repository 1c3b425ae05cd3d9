/* Facts about the system that this process runs on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All that differs by CPU architecture. */
struct host_architecture {
    const char *name;   /* as uname and QEMU spell it */
    const char *debian; /* as Debian spells it */
    const char *machine;
    const char *console;
    const char *emulated_cpu; /* NULL for all that QEMU can emulate */
    bool x86;
};

/* NULL if yard does not run on this one. */
const struct host_architecture *host_architecture(void);
/* By either spelling, or NULL. */
const struct host_architecture *host_architecture_named(const char *name);
/* The number after `label` in a file such as /proc/meminfo, or 0. */
uint64_t host_figure(const char *path, const char *label);
