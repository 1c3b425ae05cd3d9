#include "share/device/ram.h"

#include <stddef.h>
#include <sys/mman.h>
#include <sys/stat.h>

static struct mapping {
    struct ram_region region;
    char *file;
} mappings[RAM_REGION_LIMIT];
static size_t count;

bool ram_add(const struct ram_region *region, int fd)
{
    struct stat facts;
    uint64_t end;
    if (count == RAM_REGION_LIMIT || fstat(fd, &facts) < 0)
        return false;
    if (__builtin_add_overflow(region->file_offset, region->size, &end) ||
        end > (uint64_t)facts.st_size)
        return false;
    char *file = mmap(NULL, end, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
    if (file == MAP_FAILED)
        return false;
    mappings[count++] = (struct mapping){*region, file};
    return true;
}

void ram_clear(void)
{
    for (; count > 0; count--) {
        const struct mapping *mapping = &mappings[count - 1];
        munmap(mapping->file, mapping->region.file_offset + mapping->region.size);
    }
}

static void *find(uint64_t address, uint64_t length, bool is_guests)
{
    for (size_t i = 0; i < count; i++) {
        const struct ram_region *region = &mappings[i].region;
        const uint64_t start = is_guests ? region->guest_address : region->hypervisor_address;
        const uint64_t offset = address - start;
        if (address >= start && offset < region->size && length <= region->size - offset)
            return mappings[i].file + region->file_offset + offset;
    }
    return NULL;
}

void *ram_at_guest_address(uint64_t address, uint64_t length)
{
    return find(address, length, true);
}

void *ram_at_hypervisor_address(uint64_t address, uint64_t length)
{
    return find(address, length, false);
}
