#include "egress/cache/reply.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "common/buffer.h"
#include "common/os/io.h"

static void put(struct cache_reply *reply, const void *data, size_t length)
{
    if (!reply->guest_is_gone && io_write(reply->fd, data, length) < 0)
        reply->guest_is_gone = true;
}

void cache_reply_begin(struct cache_reply *reply, unsigned status, const struct text_list *fields,
                       uint64_t length)
{
    reply->begun = true;
    reply->chunked = length == CACHE_LENGTH_UNKNOWN;
    AUTO_BUFFER struct buffer head = {0};
    buffer_printf(&head, "HTTP/1.1 %u %s\r\nConnection: close\r\n", status,
                  status < CACHE_STATUS_UNAUTHORIZED ? "OK" : "Error");
    for (size_t i = 0; fields && i < fields->count; i++)
        buffer_printf(&head, "%s\r\n", fields->items[i]);
    if (reply->chunked)
        buffer_add_text(&head, "Transfer-Encoding: chunked\r\n\r\n");
    else
        buffer_printf(&head, "Content-Length: %ju\r\n\r\n", (uintmax_t)length);
    put(reply, head.data, head.length);
}

static void put_chunk(struct cache_reply *reply, const void *data, size_t length)
{
    char size[24];
    snprintf(size, sizeof(size), "%zx\r\n", length);
    put(reply, size, strlen(size));
    put(reply, data, length);
    put(reply, "\r\n", 2);
}

bool cache_reply_send(struct cache_reply *reply, const void *data, size_t length)
{
    if (length && reply->chunked)
        put_chunk(reply, data, length);
    else
        put(reply, data, length);
    return !reply->guest_is_gone;
}

void cache_reply_end(struct cache_reply *reply)
{
    if (reply->chunked)
        put_chunk(reply, "", 0);
}

bool cache_reply_has_room(const struct cache_reply *reply)
{
    /* A UNIX socket counts as writable while three quarters of its buffer are free. */
    struct pollfd wait = {.fd = reply->fd, .events = POLLOUT};
    return poll(&wait, 1, 0) == 1;
}

bool cache_reply_wait(struct cache_reply *reply, int milliseconds)
{
    struct pollfd wait = {.fd = reply->fd};
    if (poll(&wait, 1, milliseconds) == 1)
        reply->guest_is_gone = true;
    return !reply->guest_is_gone;
}
