#include "store/audit/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

int audit_reader_open(struct audit_reader *reader, const char *path, int flags, struct error *error)
{
    *reader = (struct audit_reader){.fd = open(path, flags | O_NONBLOCK | O_CLOEXEC, 0600)};
    if (reader->fd < 0 && errno == ENOENT && !(flags & O_CREAT))
        return 0;
    struct stat facts;
    if (reader->fd < 0 || fstat(reader->fd, &facts) < 0)
        return error_errno(error, "cannot open %s", path);
    if (!S_ISREG(facts.st_mode))
        return error_fail(error, "%s is not a plain file", path);
    reader->end = facts.st_size;
    return 0;
}

static int load_block(struct audit_reader *reader, struct error *error)
{
    if (reader->offset >= reader->block_offset && reader->offset < reader->block_end)
        return 0;
    const off_t wanted = MIN((off_t)sizeof(reader->block), reader->end - reader->offset);
    const ssize_t count = pread(reader->fd, reader->block, (size_t)wanted, reader->offset);
    if (count < 0)
        return error_errno(error, "cannot read the audit log");
    if (count == 0)
        return error_fail(error, "the audit log became shorter while it was being read");
    reader->block_offset = reader->offset;
    reader->block_end = reader->offset + count;
    return 0;
}

int audit_reader_next(struct audit_reader *reader, struct digest *digest, struct error *error)
{
    if (reader->offset >= reader->end)
        return 0;
    buffer_drop(&reader->line, reader->line.length);
    reader->has_newline = false;
    size_t total = 0;
    while (!reader->has_newline && reader->offset < reader->end) {
        if (load_block(reader, error) < 0)
            return -1;
        const char *start = reader->block + (reader->offset - reader->block_offset);
        const size_t available = (size_t)(reader->block_end - reader->offset);
        const char *newline = memchr(start, '\n', available);
        const size_t length = newline ? (size_t)(newline - start) : available;
        total += length;
        if (digest)
            digest_add(digest, start, length);
        if (total <= AUDIT_LINE_LIMIT)
            buffer_add(&reader->line, start, length);
        reader->has_newline = newline != NULL;
        reader->offset += (off_t)length + reader->has_newline;
    }
    if (total > AUDIT_LINE_LIMIT)
        buffer_free(&reader->line);
    return 1;
}

bool audit_reader_is_line_start(const struct audit_reader *reader, off_t offset)
{
    char before;
    return offset == 0 || (pread(reader->fd, &before, 1, offset - 1) == 1 && before == '\n');
}

void audit_reader_close(struct audit_reader *reader)
{
    memory_close_at(&reader->fd);
    buffer_free(&reader->line);
}
