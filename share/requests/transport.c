/*
 * libfuse can pass a reply to a function of ours, which saves two copies. But newer releases do
 * that only if they were built for it, and distributions' are not. Such a one writes each reply to
 * a file in memory, which it takes for its device.
 */
#include "share/requests/transport.h"

#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/text.h"
#include "share/requests/fuse.h"

static bool replies_go_to_file;

static struct {
    transport_reply *reply;
    void *context;
} receiver;

static ssize_t pass_reply(int fd, struct iovec *parts, int count, void *context)
{
    (void)fd, (void)context;
    size_t length = 0;
    for (int i = 0; i < count; i++)
        length += parts[i].iov_len;
    if (receiver.reply)
        receiver.reply(receiver.context, parts, (size_t)count);
    return (ssize_t)length;
}

static ssize_t read_nothing(int fd, void *bytes, size_t length, void *context)
{
    (void)fd, (void)bytes, (void)length, (void)context;
    return 0;
}

static void say_nothing(enum fuse_log_level level, const char *format, va_list arguments)
{
    (void)level, (void)format, (void)arguments;
}

static int attach_function(struct fuse_session *session)
{
    static const struct fuse_custom_io functions = {.writev = pass_reply, .read = read_nothing};
    /* libfuse wants a descriptor, and only closes it. */
    AUTO_CLOSE int unused = eventfd(0, EFD_CLOEXEC);
    fuse_set_log_func(say_nothing);
    const int result = fuse_session_custom_io(session, &functions, unused);
    fuse_set_log_func(NULL);
    return result < 0 ? -1 : memory_take_fd(&unused);
}

static int attach_file(struct fuse_session *session)
{
    AUTO_CLOSE int file = memfd_create("replies", MFD_CLOEXEC);
    /* For such a name, libfuse mounts nothing. */
    AUTO_FREE char *name = text_format("/dev/fd/%d", file);
    return file < 0 || fuse_session_mount(session, name) < 0 ? -1 : memory_take_fd(&file);
}

int transport_attach(struct fuse_session *session)
{
    if (!replies_go_to_file && attach_function(session) >= 0)
        return 0;
    replies_go_to_file = true;
    return attach_file(session) < 0 ? -1 : 0;
}

static void pass_written_reply(int file)
{
    const off_t length = lseek(file, 0, SEEK_CUR);
    if (length <= 0)
        return;
    AUTO_FREE char *bytes = memory_resize(NULL, (size_t)length, 1);
    if (pread(file, bytes, (size_t)length, 0) == length)
        pass_reply(file, &(struct iovec){bytes, (size_t)length}, 1, NULL);
    lseek(file, 0, SEEK_SET);
}

void transport_process(struct fuse_session *session, const struct buffer *request,
                       transport_reply *reply, void *context)
{
    receiver.reply = reply;
    receiver.context = context;
    fuse_session_process_buf(session,
                             &(struct fuse_buf){.size = request->length, .mem = request->data});
    if (replies_go_to_file)
        pass_written_reply(fuse_session_fd(session));
}
