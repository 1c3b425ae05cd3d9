#include "guest/builder/client/packet.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    FIELD_TYPE = 1,
    FIELD_ENTRY = 2,
    FIELD_INDEX = 3,
    FIELD_DATA = 4,
};

enum {
    ENTRY_PATH = 1,
    ENTRY_MODE = 2,
    ENTRY_SIZE = 5,
    ENTRY_MODIFIED = 6,
    ENTRY_LINK = 7,
};

/* Modes travel as Go writes them. A regular file has none of the types' bits. */
struct mode_bit {
    mode_t here;
    uint32_t wire;
};

static const struct mode_bit types[] = {
    {S_IFDIR, 1U << 31}, {S_IFLNK, 1U << 27},  {S_IFBLK, 1U << 26},
    {S_IFIFO, 1U << 25}, {S_IFSOCK, 1U << 24},
};
static const struct mode_bit flags[] = {
    {S_ISUID, 1U << 23}, {S_ISGID, 1U << 22}, {S_ISVTX, 1U << 20}};

static uint32_t mode_to_wire(mode_t mode)
{
    uint32_t wire = mode & 0777;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        wire |= (mode & S_IFMT) == types[i].here ? types[i].wire : 0;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        wire |= mode & flags[i].here ? flags[i].wire : 0;
    return wire;
}

static mode_t mode_from_wire(uint32_t wire)
{
    mode_t type = S_IFREG, mode = wire & 0777;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        type = wire & types[i].wire ? types[i].here : type;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        mode |= wire & flags[i].wire ? flags[i].here : 0;
    return type | mode;
}

int packet_send(struct grpc_call *call, const struct packet *packet, struct error *error)
{
    AUTO_BUFFER struct buffer message = {0};
    protobuf_put_number(&message, FIELD_TYPE, packet->type);
    protobuf_put_number(&message, FIELD_INDEX, packet->index);
    if (packet->entry.data)
        protobuf_put_bytes(&message, FIELD_ENTRY, packet->entry.data, packet->entry.length);
    if (packet->data.data)
        protobuf_put_bytes(&message, FIELD_DATA, packet->data.data, packet->data.length);
    return grpc_send(call, &message, error);
}

int packet_receive(struct grpc_call *call, struct buffer *storage, struct packet *packet,
                   struct error *error)
{
    const int received = grpc_receive(call, storage, error);
    if (received <= 0)
        return received < 0 ? -1 : error_fail(error, "the client ended the transfer early");
    const struct bytes message = protobuf_view(storage);
    *packet = (struct packet){.type = (enum packet_type)protobuf_number(message, FIELD_TYPE),
                              .index = (uint32_t)protobuf_number(message, FIELD_INDEX),
                              .entry = protobuf_bytes(message, FIELD_ENTRY),
                              .data = protobuf_bytes(message, FIELD_DATA)};
    if (packet->type != PACKET_FAILURE)
        return 0;
    AUTO_FREE char *reason = protobuf_text(message, FIELD_DATA);
    return error_fail(error, "%s", reason);
}

void packet_put_entry(struct buffer *message, const struct packet_entry *entry)
{
    protobuf_put_text(message, ENTRY_PATH, entry->path);
    protobuf_put_number(message, ENTRY_MODE, mode_to_wire(entry->mode));
    protobuf_put_number(message, ENTRY_SIZE, entry->size);
    protobuf_put_number(message, ENTRY_MODIFIED, (uint64_t)entry->modified);
    protobuf_put_text(message, ENTRY_LINK, entry->link);
}

struct packet_entry packet_read_entry(struct bytes message)
{
    return (struct packet_entry){
        .path = protobuf_text(message, ENTRY_PATH),
        .link = protobuf_text(message, ENTRY_LINK),
        .mode = mode_from_wire((uint32_t)protobuf_number(message, ENTRY_MODE)),
        .size = protobuf_number(message, ENTRY_SIZE),
        .modified = (int64_t)protobuf_number(message, ENTRY_MODIFIED),
    };
}

void packet_free_entry(struct packet_entry *entry)
{
    free(entry->path);
    free(entry->link);
}
