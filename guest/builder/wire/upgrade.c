#include "guest/builder/wire/upgrade.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "common/http/engine_url.h"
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
    char method[8] = "", target[sizeof(upgrade->name)] = "";
    if (sscanf(head, "%7s %511[^ ?]", method, target) != 2)
        return error_fail(error, "the request is not HTTP");
    char *path = target;
    if (text_starts(path, "/v"))
        path += 2 + strspn(path + 2, "0123456789.");
    *upgrade = (struct upgrade){.kind = UPGRADE_NONE};
    if (text_equal(method, "GET") && text_ends(path, "/json")) {
        *strrchr(path, '/') = '\0';
        if (sscanf(path, "/distribution/%511s", upgrade->name) == 1)
            return 0;
    }
    if (text_equal(path, ENGINE_REFUSALS_PATH)) {
        upgrade->kind = UPGRADE_REFUSALS;
        return 0;
    }
    if (!text_equal(method, "POST") ||
        (!text_equal(path, "/grpc") && !text_equal(path, "/session")))
        return error_fail(error, "the builder takes only POST /grpc and POST /session");
    if (!strcasestr(head, "\r\nUpgrade: h2c\r\n"))
        return error_fail(error, "the request does not ask for an upgrade to h2c");
    upgrade->kind = text_equal(path, "/grpc") ? UPGRADE_GRPC : UPGRADE_SESSION;
    if (upgrade->kind == UPGRADE_GRPC)
        return 0;
    const char *name = strcasestr(head, SESSION_HEADER);
    if (!name || sscanf(name + strlen(SESSION_HEADER), "%*[ ]%511[^\r]", upgrade->name) != 1)
        return error_fail(error, "the request does not name its session");
    return 0;
}

void upgrade_answer(int fd, const char *status, json_t *body)
{
    AUTO_FREE char *text = json_dumps(body, JSON_COMPACT);
    AUTO_FREE char *answer = text_format("HTTP/1.1 %s\r\nConnection: close\r\n"
                                         "Content-Type: application/json\r\n"
                                         "Content-Length: %zu" HEAD_END "%s",
                                         status, strlen(text), text);
    io_write(fd, answer, strlen(answer));
    json_decref(body);
}

int upgrade_accept(int fd, struct upgrade *upgrade, struct error *error)
{
    static const char agreed[] =
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: h2c" HEAD_END;
    AUTO_BUFFER struct buffer head = {0};
    if (read_head(fd, &head, error) < 0 || parse_head(buffer_text(&head), upgrade, error) < 0) {
        upgrade_answer(fd, "400 Bad Request", json_pack("{ss}", "message", error->message));
        return -1;
    }
    const bool is_http2 = upgrade->kind == UPGRADE_GRPC || upgrade->kind == UPGRADE_SESSION;
    if (is_http2 && io_write(fd, agreed, strlen(agreed)) < 0)
        return error_errno(error, "cannot answer");
    return 0;
}
