/*
 * A client attaches before it starts a container. podman prepares the container then, so that is
 * where a missing program or a port in use fails. Clients show only the status of a failed attach.
 * If it seems to succeed, they go on to the start, which fails alike and whose words they show.
 */
#include <string.h>

#include "guest/engine/repairs/functions.h"

const char *early_attach_defer_failure(const char *reply, size_t length)
{
    static const char failure[] = "HTTP/1.1 500 ", cause[] = "preparing container";
    if (length < strlen(failure) || memcmp(reply, failure, strlen(failure)) != 0 ||
        !memmem(reply, length, cause, strlen(cause)))
        return NULL;
    return "HTTP/1.1 101 UPGRADED\r\n"
           "Content-Type: application/vnd.docker.raw-stream\r\n"
           "Connection: Upgrade\r\n"
           "Upgrade: tcp\r\n\r\n";
}
