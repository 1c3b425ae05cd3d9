/* The guest's memory, which the hypervisor shares. The guest can change it at any moment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    RAM_REGION_LIMIT = 8
};

/* As vhost-user sends it. */
struct ram_region {
    uint64_t guest_address, size, hypervisor_address, file_offset;
};

bool ram_add(const struct ram_region *region, int fd);
void ram_clear(void);
/* These give NULL unless all the bytes lie in one region. */
void *ram_at_guest_address(uint64_t address, uint64_t length);
void *ram_at_hypervisor_address(uint64_t address, uint64_t length);
