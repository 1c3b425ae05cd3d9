#include "guest/builder/wire/upgrade.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "common/os/io.h"
#include "common/text.h"

#define HEAD_END "\r\n\r\n"
#define SESSION_HEADER "\r\nX-Docker-Expose-Session-Uuid:"

enum {
    HEAD_LIMIT = 65536,
    HEAD_WAIT_MS = 120000,
};

static int read_head(int fd, struct buffer *head, struct error *error)
{
    while (!text_ends(buffer_text(head), HEAD_END)) {
        char block[4096];
        if (head->length > HEAD_LIMIT)
            return error_fail(error, "the request is too long");
        if (task_wait(NULL, fd, POLLIN, HEAD_WAIT_MS, error) <= 0)
            return error_fail(error, "no request came");
        const ssize_t seen = recv(fd, block, sizeof(block), MSG_PEEK);
        if (seen <= 0)
            return error_fail(error, "the request was cut short");
        size_t used = 0;
        while (used < (size_t)seen && !text_ends(buffer_text(head), HEAD_END))
            buffer_add(head, &block[used++], 1);
        if (recv(fd, block, used, 0) < 0)
            return error_errno(error, "cannot read the request");
    }
    return 0;
}

static int parse_head(const char *head, struct upgrade *upgrade, struct error *error)
{
    char target[64] = "";
    if (sscanf(head, "POST %63[^ ?]", target) != 1)
        return error_fail(error, "the builder takes only POST /grpc and POST /session");
    const char *path = target;
    if (text_starts(path, "/v"))
        path += 2 + strspn(path + 2, "0123456789.");
    if (!text_equal(path, "/grpc") && !text_equal(path, "/session"))
        return error_fail(error, "the builder takes only POST /grpc and POST /session");
    if (!strcasestr(head, "\r\nUpgrade: h2c\r\n"))
        return error_fail(error, "the request does not ask for an upgrade to h2c");
    *upgrade = (struct upgrade){.kind = text_equal(path, "/grpc") ? UPGRADE_GRPC : UPGRADE_SESSION};
    if (upgrade->kind == UPGRADE_GRPC)
        return 0;
    const char *name = strcasestr(head, SESSION_HEADER);
    if (!name || sscanf(name + strlen(SESSION_HEADER), "%*[ ]%127[^\r]", upgrade->session) != 1)
        return error_fail(error, "the request does not name its session");
    return 0;
}

int upgrade_accept(int fd, struct upgrade *upgrade, struct error *error)
{
    static const char agreed[] =
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: h2c" HEAD_END;
    AUTO_BUFFER struct buffer head = {0};
    if (read_head(fd, &head, error) < 0 || parse_head(head.data, upgrade, error) < 0) {
        AUTO_FREE char *refusal = text_format(
            "HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Length: %zu" HEAD_END "%s",
            strlen(error->message), error->message);
        io_write(fd, refusal, strlen(refusal));
        return -1;
    }
    return io_write(fd, agreed, strlen(agreed)) < 0 ? error_errno(error, "cannot answer") : 0;
}
