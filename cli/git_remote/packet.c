#include "cli/git_remote/packet.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"

enum {
    HEAD_SIZE = 4
};

void packet_put(struct buffer *output, const char *line)
{
    buffer_printf(output, "%04zx%s\n", HEAD_SIZE + strlen(line) + 1, line);
}

static int read_exactly(int fd, char *into, size_t length, struct error *error)
{
    for (size_t done = 0; done < length;) {
        const ssize_t count = read(fd, into + done, length - done);
        if (count == 0)
            return error_fail(error, "git in the VM ended early");
        if (count < 0 && errno != EINTR)
            return error_errno(error, "cannot read from the VM");
        if (count > 0)
            done += (size_t)count;
    }
    return 0;
}

int packet_read(int fd, char **line, struct error *error)
{
    *line = NULL;
    char head[HEAD_SIZE + 1] = "";
    if (read_exactly(fd, head, HEAD_SIZE, error) < 0)
        return -1;
    if (text_equal(head, PACKET_FLUSH))
        return 0;
    const size_t size = strtoul(head, NULL, 16);
    if (strspn(head, "0123456789abcdef") != HEAD_SIZE || size < HEAD_SIZE)
        return error_set(error, ERROR_PROTOCOL, "the VM does not answer in git's protocol");
    AUTO_FREE char *body = memory_new(size - HEAD_SIZE + 1);
    if (read_exactly(fd, body, size - HEAD_SIZE, error) < 0)
        return -1;
    if (text_starts(body, "ERR "))
        return error_fail(error, "git in the VM says: %s", body + strlen("ERR "));
    *line = text_slice(body, strcspn(body, "\n"));
    return 0;
}
