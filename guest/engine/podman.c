#include "guest/engine/podman.h"

#include "common/os/io.h"
#include "common/units.h"

#define REPLY_LIMIT (256 * MIB)

static unsigned parse_reply(struct buffer *text, struct http_message *reply)
{
    struct http_reader reader = {.reads_replies = true, .keep_body = true};
    while (text->length && !reader.complete) {
        size_t used;
        if (http_reader_feed(&reader, text->data, text->length, &used) == HTTP_NOT_HTTP)
            break;
        buffer_drop(text, used);
    }
    const unsigned status = reader.status;
    if (status)
        http_message_from_reader(reply, &reader);
    http_reader_free(&reader);
    return status;
}

unsigned podman_send(const char *socket, const char *method, const char *url,
                     struct http_message *request, struct http_message *reply)
{
    /* With this version, and no wish to keep the connection, the reply ends where that does. */
    http_message_set_first_line(request, "%s %s HTTP/1.0", method, url);
    http_message_set_field(request, "Connection", NULL);
    AUTO_BUFFER struct buffer sent = {0};
    http_message_put(request, &sent);

    AUTO_CLOSE int fd = io_connect(socket, IO_BLOCKING);
    if (fd < 0 || io_write(fd, sent.data, sent.length) < 0)
        return 0;
    AUTO_BUFFER struct buffer received = {0};
    struct error ignored;
    if (io_read_all(fd, REPLY_LIMIT, &received, NULL, TASK_FOREVER, &ignored) < 0)
        return 0;
    return parse_reply(&received, reply);
}
