#include "share/device/ring.h"

#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "share/device/ram.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "virtio's numbers are read as they are");

static void *aligned_at(uint64_t address, size_t length, size_t alignment)
{
    void *start = ram_at_hypervisor_address(address, length);
    return (uintptr_t)start % alignment ? NULL : start;
}

bool ring_map(struct ring *ring)
{
    const size_t size = ring->size;
    ring->table =
        aligned_at(ring->table_address, size * sizeof(*ring->table), VRING_DESC_ALIGN_SIZE);
    ring->offered = aligned_at(ring->offered_address,
                               sizeof(*ring->offered) + size * sizeof(ring->offered->ring[0]),
                               VRING_AVAIL_ALIGN_SIZE);
    ring->used =
        aligned_at(ring->used_address, sizeof(*ring->used) + size * sizeof(ring->used->ring[0]),
                   VRING_USED_ALIGN_SIZE);
    if (size && ring->table && ring->offered && ring->used)
        return true;
    ring->offered = NULL;
    return false;
}

/* The barrier keeps the compiler from reading the guest's memory again in place of the copy. */
static struct vring_desc read_descriptor(const void *table, size_t index)
{
    struct vring_desc descriptor;
    memcpy(&descriptor, (const char *)table + index * sizeof(descriptor), sizeof(descriptor));
    __asm__ volatile("" : "+m"(descriptor) : : "memory");
    return descriptor;
}

static bool add_buffer(struct chain *chain, const struct vring_desc *descriptor, size_t limit)
{
    if (!descriptor->len)
        return true;
    const struct iovec part = {ram_at_guest_address(descriptor->addr, descriptor->len),
                               descriptor->len};
    if (!part.iov_base || descriptor->flags & VRING_DESC_F_INDIRECT)
        return false;
    if (descriptor->flags & VRING_DESC_F_WRITE) {
        buffer_add(&chain->room, &part, sizeof(part));
        return true;
    }
    if (chain->room.length || part.iov_len > limit - chain->request.length)
        return false;
    buffer_add(&chain->request, part.iov_base, part.iov_len);
    return true;
}

static bool read_chain(const struct ring *ring, size_t limit, struct chain *chain)
{
    const void *table = ring->table;
    size_t size = ring->size;
    if (chain->head >= size)
        return false;
    struct vring_desc descriptor = read_descriptor(table, chain->head);
    if (descriptor.flags & VRING_DESC_F_INDIRECT) {
        table = ram_at_guest_address(descriptor.addr, descriptor.len);
        size = descriptor.len / sizeof(descriptor);
        if (!table || !size || size > RING_SIZE_LIMIT)
            return false;
        descriptor = read_descriptor(table, 0);
    }
    /* A chain that is longer than its table has a circle in it. */
    for (size_t taken = 0; taken < size && add_buffer(chain, &descriptor, limit); taken++) {
        if (!(descriptor.flags & VRING_DESC_F_NEXT))
            return true;
        if (descriptor.next >= size)
            return false;
        descriptor = read_descriptor(table, descriptor.next);
    }
    return false;
}

static void free_chain(struct chain *chain)
{
    buffer_free(&chain->request);
    buffer_free(&chain->room);
}

enum ring_outcome ring_take(struct ring *ring, size_t limit, struct chain *chain)
{
    if (!ring->offered)
        return RING_EMPTY;
    const uint16_t offered = __atomic_load_n(&ring->offered->idx, __ATOMIC_ACQUIRE);
    const uint16_t waiting = (uint16_t)(offered - ring->next_offered);
    if (!waiting)
        return RING_EMPTY;
    const size_t slot = ring->next_offered++ % ring->size;
    *chain = (struct chain){.ring = ring,
                            .head = __atomic_load_n(&ring->offered->ring[slot], __ATOMIC_RELAXED)};
    if (waiting <= ring->size && read_chain(ring, limit, chain))
        return RING_TAKEN;
    free_chain(chain);
    return RING_BROKEN;
}

void ring_write(struct chain *chain, const struct iovec *parts, size_t count)
{
    struct iovec room = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t done = 0; done < parts[i].iov_len;) {
            if (!room.iov_len && !chain->room.length)
                return;
            if (!room.iov_len) {
                memcpy(&room, chain->room.data, sizeof(room));
                buffer_drop(&chain->room, sizeof(room));
            }
            const size_t length = MIN(room.iov_len, parts[i].iov_len - done);
            memcpy(room.iov_base, (const char *)parts[i].iov_base + done, length);
            room = (struct iovec){(char *)room.iov_base + length, room.iov_len - length};
            done += length;
            chain->written += (uint32_t)length;
        }
    }
}

void ring_finish(struct chain *chain)
{
    struct ring *ring = chain->ring;
    ring->used->ring[ring->next_used++ % ring->size] =
        (struct vring_used_elem){.id = chain->head, .len = chain->written};
    __atomic_store_n(&ring->used->idx, ring->next_used, __ATOMIC_SEQ_CST);
    free_chain(chain);
}

void ring_signal(const struct ring *ring)
{
    /* The guest clears that flag and then looks at the ring, so here the ring must come first. */
    if (!(__atomic_load_n(&ring->offered->flags, __ATOMIC_SEQ_CST) & VRING_AVAIL_F_NO_INTERRUPT))
        eventfd_write(ring->call, 1);
}
