#include "tests/share/tools/hypervisor.h"

#include <err.h>
#include <errno.h>
#include <linux/virtio_ring.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "share/requests/bounds.h"

enum {
    SLOT_COUNT = 32,
    RING_SIZE = 2 * SLOT_COUNT,
    RING_INDEX = 1,
};

/* The guest's memory. Each request has a slot, and two descriptors. */
struct ram {
    struct vring_desc table[RING_SIZE];
    struct {
        uint16_t flags, index, heads[RING_SIZE];
    } offered;
    struct {
        uint16_t flags, index;
        struct vring_used_elem items[RING_SIZE];
    } used;
    struct {
        char request[REQUEST_LIMIT], reply[REQUEST_LIMIT];
    } slots[SLOT_COUNT];
};

struct hypervisor {
    struct ram *ram;
    int fuse, kick, call;
    bool is_taken[SLOT_COUNT];
    uint16_t next_used;
};

/* The numbers are those of vhost-user's messages. */
static void tell(int socket, uint32_t kind, const uint64_t *body, uint32_t count, int fd)
{
    const uint32_t header[] = {kind, 1, count * sizeof(*body)};
    struct iovec parts[] = {{(void *)header, sizeof(header)}, {(void *)body, header[2]}};
    char control[CMSG_SPACE(sizeof(fd))] __attribute__((aligned(8))) = {0};
    *(struct cmsghdr *)control = (struct cmsghdr){CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA((struct cmsghdr *)control), &fd, sizeof(fd));
    const struct msghdr message = {.msg_iov = parts,
                                   .msg_iovlen = 2,
                                   .msg_control = control,
                                   .msg_controllen = fd < 0 ? 0 : sizeof(control)};
    if (sendmsg(socket, &message, 0) < 0)
        err(1, "cannot reach the file server");
}

static void set_up(struct hypervisor *hypervisor, int socket)
{
    const int memory = memfd_create("ram", 0);
    if (ftruncate(memory, sizeof(struct ram)) < 0)
        err(1, "cannot make the memory");
    hypervisor->ram = mmap(NULL, sizeof(struct ram), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    hypervisor->kick = eventfd(0, 0);
    hypervisor->call = eventfd(0, EFD_NONBLOCK);
    tell(socket, 5, (uint64_t[]){1, 0, sizeof(struct ram), 0, 0}, 5, memory);
    tell(socket, 8, (uint64_t[]){RING_INDEX | (uint64_t)RING_SIZE << 32}, 1, -1);
    tell(socket, 9,
         (uint64_t[]){RING_INDEX, offsetof(struct ram, table), offsetof(struct ram, used),
                      offsetof(struct ram, offered), 0},
         5, -1);
    tell(socket, 13, (uint64_t[]){RING_INDEX}, 1, hypervisor->call);
    tell(socket, 12, (uint64_t[]){RING_INDEX}, 1, hypervisor->kick);
}

/* Gives false once the file system is unmounted. */
static bool pass_request(struct hypervisor *hypervisor, size_t slot)
{
    struct ram *ram = hypervisor->ram;
    const ssize_t length = read(hypervisor->fuse, ram->slots[slot].request, REQUEST_LIMIT);
    if (length < 0)
        return errno != ENODEV;
    const uint16_t head = 2 * slot;
    ram->table[head] = (struct vring_desc){ram->slots[slot].request - (char *)ram, length,
                                           VRING_DESC_F_NEXT, head + 1};
    ram->table[head + 1] = (struct vring_desc){ram->slots[slot].reply - (char *)ram, REQUEST_LIMIT,
                                               VRING_DESC_F_WRITE, 0};
    ram->offered.heads[ram->offered.index % RING_SIZE] = head;
    __atomic_add_fetch(&ram->offered.index, 1, __ATOMIC_RELEASE);
    hypervisor->is_taken[slot] = true;
    eventfd_write(hypervisor->kick, 1);
    return true;
}

static void pass_replies(struct hypervisor *hypervisor)
{
    struct ram *ram = hypervisor->ram;
    eventfd_t calls;
    eventfd_read(hypervisor->call, &calls);
    while (hypervisor->next_used != __atomic_load_n(&ram->used.index, __ATOMIC_ACQUIRE)) {
        const struct vring_used_elem used = ram->used.items[hypervisor->next_used++ % RING_SIZE];
        if (used.len && write(hypervisor->fuse, ram->slots[used.id / 2].reply, used.len) < 0 &&
            errno != ENOENT)
            warn("the kernel refused a reply");
        hypervisor->is_taken[used.id / 2] = false;
    }
}

void hypervisor_run(int fuse, int socket)
{
    struct hypervisor hypervisor = {.fuse = fuse};
    set_up(&hypervisor, socket);
    for (;;) {
        const bool *free_slot = memchr(hypervisor.is_taken, false, SLOT_COUNT);
        struct pollfd sources[] = {
            {free_slot ? fuse : -1, POLLIN, 0}, {hypervisor.call, POLLIN, 0}, {socket, POLLIN, 0}};
        poll(sources, 3, -1);
        if (sources[2].revents)
            return;
        pass_replies(&hypervisor);
        if (free_slot && sources[0].revents &&
            !pass_request(&hypervisor, free_slot - hypervisor.is_taken))
            return;
    }
}
