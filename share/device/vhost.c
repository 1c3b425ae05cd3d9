#include "share/device/vhost.h"

#include <fcntl.h>
#include <linux/virtio_config.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "share/device/ram.h"

enum message_kind {
    GET_FEATURES = 1,
    SET_FEATURES = 2,
    SET_OWNER = 3,
    RESET_OWNER = 4,
    SET_MEMORY = 5,
    SET_RING_SIZE = 8,
    SET_RING_ADDRESSES = 9,
    SET_RING_START = 10,
    STOP_RING = 11,
    SET_RING_KICK = 12,
    SET_RING_CALL = 13,
    SET_RING_ERRORS = 14,
    GET_OPTIONS = 15,
    SET_OPTIONS = 16,
    ENABLE_RING = 18,
};

enum {
    FLAG_VERSION = 1,
    FLAG_REPLY = 4,
    RING_INDEX_MASK = 0xff,
};

/* QEMU needs the last, which says only that it may ask for the protocol's options. */
#define FEATURES (UINT64_C(1) << VIRTIO_F_VERSION_1 | 1U << VIRTIO_RING_F_INDIRECT_DESC | 1U << 30)

struct header {
    uint32_t kind, flags, size;
};

union body {
    uint64_t number;
    struct {
        uint32_t index, value;
        uint64_t table, used, offered, log;
    } ring;
    struct {
        uint32_t count, padding;
        struct ram_region regions[RAM_REGION_LIMIT];
    } memory;
};

struct message {
    struct header header;
    union body body;
    int fds[RAM_REGION_LIMIT]; /* -1 past the last */
};

void vhost_start(struct vhost *device, int socket)
{
    device->socket = socket;
    for (size_t i = 0; i < VHOST_RING_COUNT; i++)
        device->rings[i] = (struct ring){.kick = -1, .call = -1};
}

void vhost_end(struct vhost *device)
{
    for (size_t i = 0; i < VHOST_RING_COUNT; i++) {
        memory_close_at(&device->rings[i].kick);
        memory_close_at(&device->rings[i].call);
    }
    ram_clear();
}

/* Gives 1 for a message, and 0 at the end. */
static int receive(int socket, struct message *message, struct error *error)
{
    char control[CMSG_SPACE(sizeof(message->fds))] __attribute__((aligned(8)));
    struct msghdr packet = {.msg_iov = &(struct iovec){&message->header, sizeof(message->header)},
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = sizeof(control)};
    const ssize_t length = recvmsg(socket, &packet, MSG_WAITALL | MSG_CMSG_CLOEXEC);
    if (length <= 0)
        return 0;
    const struct cmsghdr *passed = CMSG_FIRSTHDR(&packet);
    if (passed && passed->cmsg_type == SCM_RIGHTS)
        memcpy(message->fds, CMSG_DATA(passed), passed->cmsg_len - CMSG_LEN(0));
    const size_t size = message->header.size;
    if (length != sizeof(message->header) || size > sizeof(message->body) ||
        (size && recv(socket, &message->body, size, MSG_WAITALL) != (ssize_t)size))
        return error_fail(error, "the hypervisor sent a damaged message");
    return 1;
}

static bool reply(const struct vhost *device, const struct message *message, uint64_t number)
{
    const struct header header = {message->header.kind, FLAG_VERSION | FLAG_REPLY, sizeof(number)};
    char bytes[sizeof(header) + sizeof(number)];
    memcpy(mempcpy(bytes, &header, sizeof(header)), &number, sizeof(number));
    return send(device->socket, bytes, sizeof(bytes), MSG_NOSIGNAL) == sizeof(bytes);
}

static bool set_memory(struct vhost *device, const struct message *message)
{
    ram_clear();
    bool is_whole = message->body.memory.count <= RAM_REGION_LIMIT;
    for (size_t i = 0; is_whole && i < message->body.memory.count; i++)
        is_whole = ram_add(&message->body.memory.regions[i], message->fds[i]);
    for (size_t i = 0; i < VHOST_RING_COUNT; i++)
        if (device->rings[i].offered)
            ring_map(&device->rings[i]);
    return is_whole;
}

static void take_fd(int *slot, struct message *message)
{
    memory_close_at(slot);
    *slot = memory_take_fd(&message->fds[0]);
    fcntl(*slot, F_SETFL, O_NONBLOCK);
}

static void stop(struct ring *ring)
{
    memory_close_at(&ring->kick);
    ring->offered = NULL;
}

/* A ring runs from when it is given the descriptor that says that there are requests. */
static bool start(struct ring *ring, struct message *message)
{
    take_fd(&ring->kick, message);
    if (ring->kick < 0 || !ring_map(ring))
        return false;
    ring->next_used = __atomic_load_n(&ring->used->idx, __ATOMIC_RELAXED);
    return true;
}

static bool obey_for_ring(struct vhost *device, struct message *message)
{
    const uint32_t index = message->body.ring.index & RING_INDEX_MASK;
    const uint32_t value = message->body.ring.value;
    if (index >= VHOST_RING_COUNT)
        return false;
    struct ring *ring = &device->rings[index];
    switch (message->header.kind) {
    case SET_RING_SIZE:
        stop(ring);
        ring->size = value <= RING_SIZE_LIMIT ? value : 0;
        return ring->size;
    case SET_RING_ADDRESSES:
        ring->table_address = message->body.ring.table;
        ring->used_address = message->body.ring.used;
        ring->offered_address = message->body.ring.offered;
        return ring->kick < 0 || ring_map(ring);
    case SET_RING_START:
        ring->next_offered = (uint16_t)value;
        return true;
    case STOP_RING:
        stop(ring);
        return reply(device, message, index | (uint64_t)ring->next_offered << 32);
    case SET_RING_KICK:
        return start(ring, message);
    case SET_RING_CALL:
        take_fd(&ring->call, message);
        /* The last signal may have gone to the one before. */
        if (ring->offered)
            ring_signal(ring);
        return true;
    default:
        return message->header.kind == SET_RING_ERRORS || message->header.kind == ENABLE_RING;
    }
}

static bool obey(struct vhost *device, struct message *message)
{
    switch (message->header.kind) {
    case GET_FEATURES:
        return reply(device, message, FEATURES);
    case GET_OPTIONS:
        return reply(device, message, 0);
    case SET_FEATURES:
    case SET_OPTIONS:
    case SET_OWNER:
    case RESET_OWNER:
        return true;
    case SET_MEMORY:
        return set_memory(device, message);
    default:
        return obey_for_ring(device, message);
    }
}

int vhost_obey(struct vhost *device, struct error *error)
{
    struct message message = {0};
    for (size_t i = 0; i < COUNT_OF(message.fds); i++)
        message.fds[i] = -1;
    int result = receive(device->socket, &message, error);
    if (result > 0 && !obey(device, &message))
        result = error_fail(error, "cannot follow the hypervisor's message of kind %u",
                            message.header.kind);
    for (size_t i = 0; i < COUNT_OF(message.fds); i++)
        memory_close_at(&message.fds[i]);
    return result;
}
