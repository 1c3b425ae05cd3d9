/*
 * The packets in which a tree of files travels. The sender describes every entry, and ends with an
 * empty description. The receiver asks for files by their place in that list, and each one's data
 * ends with an empty packet. Then both say that they are done, the receiver first.
 */
#pragma once

#include <sys/types.h>

#include "guest/builder/wire/grpc.h"

enum packet_type {
    PACKET_ENTRY,
    PACKET_REQUEST,
    PACKET_DATA,
    PACKET_DONE,
    PACKET_FAILURE,
};

struct packet {
    enum packet_type type;
    uint32_t index;
    struct bytes entry, data;
};

struct packet_entry {
    char *path;
    char *link; /* a symbolic link's target, an earlier name of the same file, or "" */
    mode_t mode;
    uint64_t size;
    int64_t modified; /* nanoseconds since 1970 */
};

int packet_send(struct grpc_call *call, const struct packet *packet, struct error *error);
/* The packet borrows from `storage`. The peer's failure, or the end of the call, is an error. */
int packet_receive(struct grpc_call *call, struct buffer *storage, struct packet *packet,
                   struct error *error);

void packet_put_entry(struct buffer *message, const struct packet_entry *entry);
struct packet_entry packet_read_entry(struct bytes message);
void packet_free_entry(struct packet_entry *entry);
