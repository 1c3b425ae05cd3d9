#include "guest/builder/client/send.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/protocol/build_session.h"
#include "guest/builder/client/packet.h"

enum {
    BLOCK_SIZE = 32768
};

struct walk {
    struct grpc_call *call;
    const char *root;
    struct text_list paths; /* in the order in which they were described */
    struct error *error;
};

static struct grpc_call *open_output(struct grpc_connection *session, size_t output)
{
    AUTO_TEXT_LIST struct text_list headers = {0};
    text_list_add(&headers, "buildkit-attachable-exporter-id");
    text_list_add_format(&headers, "%zu", output);
    return grpc_open(session, BUILD_SESSION_WRITE_FILES, &headers);
}

/* Only its verdict shows that the client has written everything. */
static int await_verdict(struct grpc_call *call, struct error *error)
{
    AUTO_BUFFER struct buffer ignored = {0};
    int received;
    grpc_end_sending(call);
    while ((received = grpc_receive(call, &ignored, error)) > 0)
        continue;
    return received;
}

int send_file(struct grpc_connection *session, size_t output, const char *path, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot open %s", path);
    AUTO_CALL struct grpc_call *call = open_output(session, output);
    char block[BLOCK_SIZE];
    ssize_t count;
    while ((count = read(fd, block, sizeof(block))) > 0) {
        AUTO_BUFFER struct buffer message = {0};
        protobuf_put_bytes(&message, 1, block, (size_t)count);
        if (grpc_send(call, &message, error) < 0)
            return -1;
    }
    return count < 0 ? error_errno(error, "cannot read %s", path) : await_verdict(call, error);
}

static int describe(void *context, const char *folder, const char *name)
{
    struct walk *walk = context;
    AUTO_FREE char *path = path_join(folder, name);
    char link[PATH_MAX] = "";
    struct stat facts;
    if (lstat(path, &facts) < 0 ||
        (S_ISLNK(facts.st_mode) && readlink(path, link, sizeof(link) - 1) < 0))
        return error_errno(walk->error, "cannot read %s", path);
    const mode_t needed = S_ISDIR(facts.st_mode) ? S_IRWXU : S_IRUSR;
    if ((facts.st_mode & needed) != needed)
        chmod(path, facts.st_mode | needed);
    const struct packet_entry entry = {.path = (char *)path_below(walk->root, path),
                                       .link = link,
                                       .mode = facts.st_mode,
                                       .size = S_ISREG(facts.st_mode) ? (uint64_t)facts.st_size : 0,
                                       .modified = facts.st_mtim.tv_sec * 1000000000 +
                                                   facts.st_mtim.tv_nsec};
    AUTO_BUFFER struct buffer encoded = {0};
    packet_put_entry(&encoded, &entry);
    text_list_add(&walk->paths, path);
    const struct packet packet = {.type = PACKET_ENTRY, .entry = protobuf_view(&encoded)};
    if (packet_send(walk->call, &packet, walk->error) < 0)
        return -1;
    return S_ISDIR(facts.st_mode) ? file_each(path, describe, walk) : 0;
}

static int send_data(const struct walk *walk, uint32_t index, struct error *error)
{
    if (index >= walk->paths.count)
        return error_set(error, ERROR_PROTOCOL, "the client asked for a file that was not offered");
    const char *path = walk->paths.items[index];
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char block[BLOCK_SIZE];
    ssize_t count;
    do {
        count = fd < 0 ? -1 : read(fd, block, sizeof(block));
        if (count < 0)
            return error_errno(error, "cannot read %s", path);
        const struct packet packet = {
            .type = PACKET_DATA, .index = index, .data = {block, (size_t)count}};
        if (packet_send(walk->call, &packet, error) < 0)
            return -1;
    } while (count > 0);
    return 0;
}

static int send_tree(struct walk *walk, struct error *error)
{
    AUTO_BUFFER struct buffer storage = {0};
    struct packet packet = {.type = PACKET_ENTRY};
    if (file_each(walk->root, describe, walk) < 0 || packet_send(walk->call, &packet, error) < 0)
        return -1;
    while (packet.type != PACKET_DONE) {
        if (packet_receive(walk->call, &storage, &packet, error) < 0)
            return -1;
        if (packet.type == PACKET_REQUEST && send_data(walk, packet.index, error) < 0)
            return -1;
    }
    if (packet_send(walk->call, &packet, error) < 0)
        return -1;
    return await_verdict(walk->call, error);
}

int send_folder(struct grpc_connection *session, size_t output, const char *folder,
                struct error *error)
{
    AUTO_CALL struct grpc_call *call = open_output(session, output);
    struct walk walk = {.call = call, .root = folder, .error = error};
    const int result = send_tree(&walk, error);
    text_list_free(&walk.paths);
    return result;
}
