/* Looks names up side by side, and waits only a few seconds for a resolver that does not answer. */
#pragma once

#include "common/net/address.h"
#include "common/os/task.h"

struct host_lookup {
    const char *host; /* a name or an address */
    bool found;
    struct address address; /* the first */
    /* That of an address that is not public, if it has one. The host's own count as private. */
    enum address_class address_class;
};

/* Blocks. */
void host_lookup_all(struct host_lookup *lookups, size_t count, const struct task *task);
