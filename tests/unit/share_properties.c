#include "tests/unit/share_properties.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "share/changes/queue.h"
#include "share/device/ram.h"
#include "share/device/ring.h"
#include "share/git/checks.h"
#include "tests/unit/share_bench.h"

enum {
    KNOWN_COUNT = 16
};

/* A guest that makes its choices from the input, and remembers the numbers that it was given. */
struct guest {
    const uint8_t *at, *end;
    uint64_t nodes[KNOWN_COUNT], handles[KNOWN_COUNT];
    size_t node_count, handle_count;
};

static uint8_t next(struct guest *guest)
{
    return guest->at < guest->end ? *guest->at++ : 0;
}

static uint64_t pick_node(struct guest *guest)
{
    return guest->nodes[next(guest) % MIN(guest->node_count, KNOWN_COUNT)];
}

static uint64_t pick_handle(struct guest *guest)
{
    return guest->handles[next(guest) % MAX(1, MIN(guest->handle_count, KNOWN_COUNT))];
}

static const char *pick_name(struct guest *guest)
{
    static const char *const names[] = {
        "0",    ".env",  ".ENV",         "sub",     "ci",          "run",     "file",  "new",
        ".git", "hooks", "config",       "update",  "config.lock", "outside", "..",    "../beside",
        "HEAD", "refs",  "node_modules", "objects", "commondir",   "host",    "index", "elsewhere"};
    return names[next(guest) % COUNT_OF(names)];
}

static void add_name(struct guest *guest, struct buffer *body)
{
    const char *name = pick_name(guest);
    buffer_add(body, name, strlen(name) + 1);
}

#define ADD(body, type, ...) buffer_add(body, &(struct type){__VA_ARGS__}, sizeof(struct type))

static void add_rest(struct guest *guest, struct buffer *body, size_t wanted)
{
    const size_t length = MIN(wanted, (size_t)(guest->end - guest->at));
    buffer_add(body, guest->at, length);
    guest->at += length;
}

static void add_write(struct guest *guest, struct buffer *body)
{
    static const char setting[] = "\n[core]\nfsmonitor = x\n";
    const bool is_setting = next(guest) & 1;
    ADD(body, fuse_write_in, .fh = pick_handle(guest), .offset = next(guest) % 32,
        .size = sizeof(setting) - 1, .flags = next(guest) & 1 ? O_APPEND : 0);
    if (is_setting)
        buffer_add_text(body, setting);
    else
        add_rest(guest, body, sizeof(setting));
}

/* Mostly whole requests, since few random ones would get past the first check. */
static void make_body(struct guest *guest, uint32_t opcode, struct buffer *body)
{
    static const uint32_t opening[] = {O_RDONLY, O_RDWR, O_RDWR | O_TRUNC, O_RDONLY | O_TRUNC};
    const uint32_t flags = opening[next(guest) % COUNT_OF(opening)];
    if (opcode == FUSE_CREATE)
        ADD(body, fuse_create_in, .flags = flags, .mode = 0755);
    else if (opcode == FUSE_MKNOD)
        ADD(body, fuse_mknod_in, .mode = next(guest) << 12 | 0755);
    else if (opcode == FUSE_MKDIR)
        ADD(body, fuse_mkdir_in, .mode = 0755);
    else if (opcode == FUSE_LINK || opcode == FUSE_RENAME)
        ADD(body, fuse_link_in, pick_node(guest));
    else if (opcode == FUSE_RENAME2)
        ADD(body, fuse_rename2_in, pick_node(guest), next(guest) % 5);
    else if (opcode == FUSE_OPEN || opcode == FUSE_OPENDIR)
        ADD(body, fuse_open_in, .flags = flags);
    else if (opcode == FUSE_READ || opcode == FUSE_READDIR || opcode == FUSE_READDIRPLUS)
        ADD(body, fuse_read_in, .fh = pick_handle(guest), .offset = next(guest) / 8, .size = 4096);
    else if (opcode == FUSE_WRITE)
        add_write(guest, body);
    else if (opcode == FUSE_SETATTR)
        ADD(body, fuse_setattr_in, .valid = next(guest) & ~(FATTR_UID | FATTR_GID),
            .fh = pick_handle(guest), .size = next(guest), .mode = 0700 | next(guest));
    else if (opcode == FUSE_COPY_FILE_RANGE)
        ADD(body, fuse_copy_file_range_in, .fh_in = pick_handle(guest),
            .fh_out = pick_handle(guest), .len = next(guest));
    else if (opcode == FUSE_FALLOCATE)
        ADD(body, fuse_fallocate_in, pick_handle(guest), next(guest), next(guest), next(guest) % 4);
    else if (opcode == FUSE_FORGET)
        ADD(body, fuse_forget_in, next(guest) % 3);
    else if (opcode == FUSE_RELEASE || opcode == FUSE_GETATTR || opcode == FUSE_LSEEK)
        ADD(body, fuse_release_in, .fh = pick_handle(guest));
    add_name(guest, body);
    add_name(guest, body);
}

static void remember(struct guest *guest, uint32_t opcode, const struct buffer *reply)
{
    const struct fuse_out_header *header = (const struct fuse_out_header *)reply->data;
    const char *body = (const char *)(header + 1);
    const size_t length = reply->length - sizeof(*header);
    const bool has_entry = length >= sizeof(struct fuse_entry_out) && opcode != FUSE_READ;
    if (has_entry)
        guest->nodes[guest->node_count++ % KNOWN_COUNT] =
            ((const struct fuse_entry_out *)body)->nodeid;
    if (length && (opcode == FUSE_OPEN || opcode == FUSE_OPENDIR || opcode == FUSE_CREATE)) {
        const char *opened = body + length - sizeof(struct fuse_open_out);
        guest->handles[guest->handle_count++ % KNOWN_COUNT] =
            ((const struct fuse_open_out *)opened)->fh;
    }
}

/* The host's changes decide what the agent's requests are told. */
static void begin_replay(struct guest *guest)
{
    AUTO_BUFFER struct buffer bytes = {0};
    struct change change = {.kind = next(guest) % REPLAY_REFRESH, .is_folder = next(guest) & 1};
    change.place = (struct place){pick_node(guest), (char *)pick_name(guest)};
    if (change.kind == REPLAY_MOVE)
        change.target = (struct place){pick_node(guest), (char *)pick_name(guest)};
    queue_clear();
    queue_hear_agent();
    queue_add(&change);
    queue_take_batch(&bytes);
}

static bool send_one(struct guest *guest)
{
    static const uint8_t usual[] = {
        FUSE_LOOKUP,  FUSE_LOOKUP,   FUSE_LOOKUP,      FUSE_LOOKUP,         FUSE_OPEN,
        FUSE_OPEN,    FUSE_READ,     FUSE_WRITE,       FUSE_CREATE,         FUSE_MKDIR,
        FUSE_MKNOD,   FUSE_SYMLINK,  FUSE_LINK,        FUSE_RENAME,         FUSE_RENAME2,
        FUSE_UNLINK,  FUSE_RMDIR,    FUSE_SETATTR,     FUSE_GETATTR,        FUSE_OPENDIR,
        FUSE_READDIR, FUSE_FORGET,   FUSE_READDIRPLUS, FUSE_RELEASE,        FUSE_LSEEK,
        FUSE_STATFS,  FUSE_READLINK, FUSE_FALLOCATE,   FUSE_COPY_FILE_RANGE};
    const uint8_t choice = next(guest);
    const uint8_t manner = next(guest);
    const bool is_raw = manner >= 240;
    if (manner == 239)
        begin_replay(guest);
    struct fuse_in_header header = {.opcode =
                                        is_raw ? choice % 64 : usual[choice % COUNT_OF(usual)],
                                    .nodeid = pick_node(guest),
                                    .gid = manner >= 220 && !is_raw ? REPLAY_FIRST_GROUP : 0};
    /* These could fill the disk. */
    if (is_raw && (header.opcode == FUSE_FALLOCATE || header.opcode == FUSE_SETATTR))
        return true;
    AUTO_BUFFER struct buffer body = {0};
    AUTO_BUFFER struct buffer reply = {0};
    if (is_raw)
        add_rest(guest, &body, next(guest) % 96);
    else
        make_body(guest, header.opcode, &body);
    share_bench_send(&header, buffer_text(&body), body.length, &reply);
    if (reply.length && header.opcode != FUSE_READDIR && header.opcode != FUSE_READDIRPLUS)
        remember(guest, header.opcode, &reply);
    return !memmem(buffer_text(&reply), reply.length, BENCH_SECRET, strlen(BENCH_SECRET));
}

bool property_share_requests(const struct buffer *input)
{
    const uint8_t *bytes = (const uint8_t *)buffer_text(input);
    struct guest guest = {.at = bytes, .end = bytes + input->length, .nodes = {1}, .node_count = 1};
    share_bench_start();
    AUTO_BUFFER struct buffer reply = {0};
    share_bench_send(&(struct fuse_in_header){.opcode = FUSE_LOOKUP, .nodeid = 1}, "0", 2, &reply);
    /* Most paths begin there. */
    for (int i = 0; i < 3; i++)
        remember(&guest, FUSE_LOOKUP, &reply);
    bool holds = true;
    while (holds && guest.at < guest.end)
        holds = send_one(&guest);
    holds = holds && share_bench_is_intact();
    share_bench_end();
    return holds;
}

bool property_share_ring(const struct buffer *input)
{
    enum {
        RAM_SIZE = 4096,
        LIMIT = 512
    };
    AUTO_CLOSE int fd = memfd_create("ram", MFD_CLOEXEC);
    if (ftruncate(fd, RAM_SIZE) < 0 ||
        write(fd, buffer_text(input), MIN(input->length, RAM_SIZE)) < 0)
        return false;
    struct ring ring = {.size = 4, .table_address = 16, .used_address = 80, .call = -1};
    bool holds = ram_add(&(struct ram_region){.size = RAM_SIZE}, fd) && ring_map(&ring);
    struct chain chain;
    for (int turn = 0; holds && turn < 64 && ring_take(&ring, LIMIT, &chain) == RING_TAKEN;
         turn++) {
        const char *start = ram_at_guest_address(0, RAM_SIZE);
        const struct iovec *room = (const struct iovec *)chain.room.data;
        for (size_t i = 0; i < chain.room.length / sizeof(*room); i++)
            holds &= (const char *)room[i].iov_base >= start &&
                     (const char *)room[i].iov_base + room[i].iov_len <= start + RAM_SIZE;
        holds &= chain.request.length <= LIMIT;
        ring_write(&chain, &(struct iovec){input->data, input->length}, 1);
        ring_finish(&chain);
    }
    ram_clear();
    return holds;
}

bool property_git_files(const struct buffer *input)
{
    static git_check *const checks[] = {
        git_check_config, git_check_index,    git_check_pointer,       git_check_commondir,
        git_check_rerere, git_check_strategy, git_check_apply_options, git_check_sequencer_options,
        git_check_todo};
    share_bench_start();
    const struct git_edit edit = {share_bench_folder(), &(struct buffer){0}, input};
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        checks[i](&edit);
    /* A list that was taken has no line that git would take for `exec`. */
    const bool holds = git_check_todo(&edit) || !strstr(buffer_text(input), "\nexec ");
    share_bench_end();
    return holds;
}
