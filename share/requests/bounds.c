#include "share/requests/bounds.h"

#include <errno.h>
#include <limits.h>
#include <linux/fuse.h>
#include <string.h>

#include "common/text.h"

enum {
    OLDEST_MINOR_VERSION = 31 /* the first with virtiofs, and with today's structs */
};

struct shape {
    size_t fixed;   /* bytes after the header */
    unsigned names; /* that follow those */
    bool is_served;
    bool may_be_pretended;
};

static const struct shape shapes[] = {
    [FUSE_INIT] = {sizeof(struct fuse_init_in), 0, true, false},
    [FUSE_DESTROY] = {0, 0, true, false},
    [FUSE_LOOKUP] = {0, 1, true, true},
    [FUSE_FORGET] = {sizeof(struct fuse_forget_in), 0, true, false},
    [FUSE_BATCH_FORGET] = {sizeof(struct fuse_batch_forget_in), 0, true, false},
    [FUSE_GETATTR] = {sizeof(struct fuse_getattr_in), 0, true, true},
    [FUSE_SETATTR] = {sizeof(struct fuse_setattr_in), 0, true, true},
    [FUSE_READLINK] = {0, 0, true, false},
    [FUSE_STATFS] = {0, 0, true, false},
    [FUSE_SYMLINK] = {0, 1, true, false},
    [FUSE_MKNOD] = {sizeof(struct fuse_mknod_in), 1, true, true},
    [FUSE_MKDIR] = {sizeof(struct fuse_mkdir_in), 1, true, true},
    [FUSE_CREATE] = {sizeof(struct fuse_create_in), 1, true, false},
    [FUSE_LINK] = {sizeof(struct fuse_link_in), 1, true, false},
    [FUSE_UNLINK] = {0, 1, true, true},
    [FUSE_RMDIR] = {0, 1, true, true},
    [FUSE_RENAME] = {sizeof(struct fuse_rename_in), 2, true, true},
    [FUSE_RENAME2] = {sizeof(struct fuse_rename2_in), 2, true, false},
    [FUSE_OPEN] = {sizeof(struct fuse_open_in), 0, true, true},
    [FUSE_READ] = {sizeof(struct fuse_read_in), 0, true, false},
    [FUSE_WRITE] = {sizeof(struct fuse_write_in), 0, true, false},
    [FUSE_FSYNC] = {sizeof(struct fuse_fsync_in), 0, true, false},
    [FUSE_FALLOCATE] = {sizeof(struct fuse_fallocate_in), 0, true, false},
    [FUSE_LSEEK] = {sizeof(struct fuse_lseek_in), 0, true, false},
    [FUSE_COPY_FILE_RANGE] = {sizeof(struct fuse_copy_file_range_in), 0, true, false},
    [FUSE_RELEASE] = {sizeof(struct fuse_release_in), 0, true, false},
    [FUSE_OPENDIR] = {sizeof(struct fuse_open_in), 0, true, false},
    [FUSE_READDIR] = {sizeof(struct fuse_read_in), 0, true, false},
    [FUSE_READDIRPLUS] = {sizeof(struct fuse_read_in), 0, true, false},
    [FUSE_FSYNCDIR] = {sizeof(struct fuse_fsync_in), 0, true, false},
    [FUSE_RELEASEDIR] = {sizeof(struct fuse_release_in), 0, true, false},
};

struct rest {
    const char *at;
    size_t length;
};

/* Gives NULL if it has no end. */
static const char *take_text(struct rest *rest)
{
    const char *text = rest->at;
    const size_t length = strnlen(text, rest->length);
    if (length == rest->length)
        return NULL;
    rest->at += length + 1;
    rest->length -= length + 1;
    return text;
}

static int check_name(const char *name)
{
    if (!name || !*name || strchr(name, '/') || text_equal(name, ".") || text_equal(name, ".."))
        return EINVAL;
    return strlen(name) > NAME_MAX ? ENAMETOOLONG : 0;
}

/* Its version must be known, and any length that it states must fit. */
static bool is_fixed_part_valid(uint32_t opcode, const void *fixed, struct rest *rest)
{
    const struct fuse_init_in *start = fixed;
    switch (opcode) {
    case FUSE_INIT:
        return start->major == FUSE_KERNEL_VERSION && start->minor >= OLDEST_MINOR_VERSION;
    case FUSE_WRITE:
        return ((const struct fuse_write_in *)fixed)->size <= rest->length;
    case FUSE_READ:
    case FUSE_READDIR:
    case FUSE_READDIRPLUS:
        return ((const struct fuse_read_in *)fixed)->size <= TRANSFER_LIMIT;
    case FUSE_BATCH_FORGET:
        return ((const struct fuse_batch_forget_in *)fixed)->count <=
               rest->length / sizeof(struct fuse_forget_one);
    case FUSE_SYMLINK:
        return take_text(rest) != NULL;
    default:
        return true;
    }
}

int bounds_check(const struct buffer *request, struct request_summary *summary)
{
    *summary = (struct request_summary){0};
    if (request->length < sizeof(struct fuse_in_header))
        return EINVAL;
    const struct fuse_in_header *header = (const struct fuse_in_header *)request->data;
    const uint32_t opcode = header->opcode;
    summary->unique = header->unique;
    summary->group = header->gid;
    summary->has_reply = opcode != FUSE_FORGET && opcode != FUSE_BATCH_FORGET;
    if (opcode >= COUNT_OF(shapes) || !shapes[opcode].is_served)
        return ENOSYS;
    const struct shape *shape = &shapes[opcode];
    summary->is_start = opcode == FUSE_INIT;
    summary->may_be_pretended = shape->may_be_pretended;

    const size_t before_names = sizeof(*header) + shape->fixed;
    if (request->length < before_names || header->len != request->length)
        return EINVAL;
    struct rest rest = {request->data + before_names, request->length - before_names};
    for (unsigned i = 0; i < shape->names; i++) {
        const int failure = check_name(take_text(&rest));
        if (failure)
            return failure;
    }
    return is_fixed_part_valid(opcode, header + 1, &rest) ? 0 : EINVAL;
}

void bounds_put_refusal(struct buffer *reply, uint64_t unique, int failure)
{
    const struct fuse_out_header header = {sizeof(header), -failure, unique};
    buffer_add(reply, &header, sizeof(header));
}
