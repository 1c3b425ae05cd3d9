#include "guest/builder/client/receive.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/protocol/build_session.h"
#include "common/text.h"
#include "guest/builder/client/packet.h"
#include "guest/builder/wire/percent.h"

enum {
    /* The client stops reading at 128 requests that it has not begun to answer. */
    OPEN_LIMIT = 64,
    NANOSECONDS = 1000000000,
};

struct item {
    struct packet_entry entry;
    int fd; /* open while its data is awaited */
};

struct transfer {
    struct grpc_call *call;
    int root;
    struct buffer storage;
    struct item *items;
    size_t count, capacity;
    json_t *types; /* of the paths made so far */
};

static void add_headers(struct text_list *headers, const char *name, const struct text_list *values)
{
    if (!values || values->count == 0)
        return;
    text_list_add_format(headers, "%s-encoded", name);
    text_list_add(headers, "1");
    for (size_t i = 0; i < values->count; i++) {
        AUTO_FREE char *encoded = percent_encode(values->items[i]);
        text_list_add(headers, name);
        text_list_add(headers, encoded);
    }
}

static bool was_made_as(const struct transfer *transfer, const char *path, mode_t type)
{
    return json_integer_value(json_object_get(transfer->types, path)) == type;
}

/* A parent must be a folder of this transfer, so no path leads through a link or upward. */
static bool is_inside(const struct transfer *transfer, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (!*name || text_equal(name, ".") || text_equal(name, ".."))
        return false;
    AUTO_FREE char *parent = text_slice(path, slash ? (size_t)(slash - path) : 0);
    return !slash || was_made_as(transfer, parent, S_IFDIR);
}

static int make_entry(struct transfer *transfer, const struct packet_entry *entry,
                      struct error *error)
{
    const mode_t type = entry->mode & S_IFMT;
    const bool hard_link = type == S_IFREG && *entry->link;
    if (!is_inside(transfer, entry->path) ||
        (hard_link && !was_made_as(transfer, entry->link, S_IFREG)))
        return error_fail(error, "%s leads out of the folder", entry->path);
    int made;
    if (type == S_IFDIR)
        made = mkdirat(transfer->root, entry->path, 0700);
    else if (type == S_IFLNK)
        made = symlinkat(entry->link, transfer->root, entry->path);
    else if (hard_link)
        made = linkat(transfer->root, entry->link, transfer->root, entry->path, 0);
    else if (type == S_IFBLK)
        return error_fail(error, "%s is a device, which a rootless build cannot copy", entry->path);
    else
        made = mknodat(transfer->root, entry->path, type | 0600, 0);
    if (made < 0)
        return error_errno(error, "cannot create %s", entry->path);
    json_object_set_new_nocheck(transfer->types, entry->path, json_integer(type));
    return 0;
}

static int receive_entries(struct transfer *transfer, struct digest *listing, struct error *error)
{
    for (;;) {
        struct packet packet;
        if (packet_receive(transfer->call, &transfer->storage, &packet, error) < 0)
            return -1;
        if (packet.type != PACKET_ENTRY)
            return error_set(error, ERROR_PROTOCOL, "the client sent data before its list");
        if (!packet.entry.data)
            return 0;
        if (listing)
            digest_add(listing, packet.entry.data, packet.entry.length);
        if (transfer->count == transfer->capacity) {
            transfer->capacity = transfer->capacity * 2 + 64;
            transfer->items =
                memory_resize(transfer->items, transfer->capacity, sizeof(struct item));
        }
        struct item *item = &transfer->items[transfer->count++];
        *item = (struct item){packet_read_entry(packet.entry), -1};
        if (make_entry(transfer, &item->entry, error) < 0)
            return -1;
    }
}

static bool has_data(const struct packet_entry *entry)
{
    return S_ISREG(entry->mode) && !*entry->link && entry->size > 0;
}

static int request_file(struct transfer *transfer, size_t index, struct error *error)
{
    struct item *item = &transfer->items[index];
    item->fd = openat(transfer->root, item->entry.path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (item->fd < 0)
        return error_errno(error, "cannot write %s", item->entry.path);
    const struct packet request = {.type = PACKET_REQUEST, .index = (uint32_t)index};
    return packet_send(transfer->call, &request, error);
}

/* Takes data until some file is whole. */
static int await_file(struct transfer *transfer, struct error *error)
{
    for (;;) {
        struct packet packet;
        if (packet_receive(transfer->call, &transfer->storage, &packet, error) < 0)
            return -1;
        if (packet.type != PACKET_DATA || packet.index >= transfer->count ||
            transfer->items[packet.index].fd < 0)
            return error_set(error, ERROR_PROTOCOL, "the client sent what was not asked for");
        struct item *item = &transfer->items[packet.index];
        if (io_write(item->fd, packet.data.data, packet.data.length) < 0)
            return error_errno(error, "cannot write %s", item->entry.path);
        if (packet.data.length > 0)
            continue;
        /* The client sends a file that it cannot open as an empty one. */
        if (lseek(item->fd, 0, SEEK_CUR) == 0)
            return error_fail(error, "the client cannot read %s", item->entry.path);
        close(memory_take_fd(&item->fd));
        return 0;
    }
}

static int receive_data(struct transfer *transfer, struct error *error)
{
    size_t awaited = 0;
    for (size_t next = 0; next < transfer->count || awaited > 0;) {
        if (next == transfer->count || awaited == OPEN_LIMIT) {
            if (await_file(transfer, error) < 0)
                return -1;
            awaited--;
        } else if (has_data(&transfer->items[next++].entry)) {
            if (request_file(transfer, next - 1, error) < 0)
                return -1;
            awaited++;
        }
    }
    struct packet packet = {.type = PACKET_DONE};
    if (packet_send(transfer->call, &packet, error) < 0)
        return -1;
    return packet_receive(transfer->call, &transfer->storage, &packet, error);
}

/* Backward, so that a folder is closed only after what is in it. */
static int set_modes_and_times(const struct transfer *transfer, struct error *error)
{
    for (size_t i = transfer->count; i-- > 0;) {
        const struct packet_entry *entry = &transfer->items[i].entry;
        const int64_t modified = entry->modified > 0 ? entry->modified : 0;
        const struct timespec time = {modified / NANOSECONDS, modified % NANOSECONDS};
        if (!S_ISLNK(entry->mode) &&
            fchmodat(transfer->root, entry->path, entry->mode & 07777, 0) < 0)
            return error_errno(error, "cannot set the mode of %s", entry->path);
        if (utimensat(transfer->root, entry->path, (struct timespec[]){time, time},
                      AT_SYMLINK_NOFOLLOW) < 0)
            return error_errno(error, "cannot set the time of %s", entry->path);
    }
    return 0;
}

static void report_lost_modes(const struct transfer *transfer, const struct task *task)
{
    for (size_t i = 0; i < transfer->count; i++) {
        const struct packet_entry *entry = &transfer->items[i].entry;
        if (S_ISREG(entry->mode) && (entry->mode & (S_ISUID | S_ISGID))) {
            task_report(task, TASK_NOTICE,
                        "podman copies %s without its set-ID bits; set them with RUN chmod",
                        entry->path);
            return;
        }
    }
}

static void free_transfer(struct transfer *transfer)
{
    for (size_t i = 0; i < transfer->count; i++) {
        packet_free_entry(&transfer->items[i].entry);
        memory_close_at(&transfer->items[i].fd);
    }
    free(transfer->items);
    json_decref(transfer->types);
    buffer_free(&transfer->storage);
    grpc_close_at(&transfer->call);
}

int receive_folder(struct grpc_connection *session, const struct receive_request *request,
                   struct error *error)
{
    if (mkdir(request->into, 0755) < 0)
        return error_errno(error, "cannot create %s", request->into);
    AUTO_CLOSE int root = open(request->into, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return error_errno(error, "cannot open %s", request->into);
    AUTO_TEXT_LIST struct text_list name = {0};
    AUTO_TEXT_LIST struct text_list headers = {0};
    text_list_add(&name, request->name);
    add_headers(&headers, "dir-name", &name);
    add_headers(&headers, "followpaths", request->paths);
    add_headers(&headers, "exclude-patterns", request->excluded);
    __attribute__((cleanup(free_transfer))) struct transfer transfer = {
        .call = grpc_open(session, BUILD_SESSION_READ_FILES, &headers),
        .root = root,
        .types = json_object()};
    if (receive_entries(&transfer, request->listing, error) < 0)
        return -1;
    if (receive_data(&transfer, error) < 0)
        return -1;
    report_lost_modes(&transfer, request->task);
    return set_modes_and_times(&transfer, error);
}
