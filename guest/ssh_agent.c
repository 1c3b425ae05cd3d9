#include "guest/ssh_agent.h"

#include <unistd.h>

#include "common/loop/listener.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/protocol/channel.h"
#include "guest/channel.h"

static struct listener *listener;

static void on_accepted(void *context, int fd)
{
    (void)context;
    channel_relay(fd, "ssh-agent");
}

int ssh_agent_offer(const json_t *request, json_t *result, struct error *error)
{
    (void)result;
    if (!json_flag(request, "enabled")) {
        listener_free(listener);
        listener = NULL;
        unlink(GUEST_SSH_AGENT);
    } else if (!listener) {
        AUTO_FREE char *folder = path_parent(GUEST_SSH_AGENT);
        if (file_make_folders(folder, 0755, error) < 0)
            return -1;
        const int fd = io_listen(GUEST_SSH_AGENT, 0666);
        if (fd < 0)
            return error_errno(error, "cannot listen on " GUEST_SSH_AGENT);
        listener = listener_new(fd, on_accepted, NULL);
    }
    return 0;
}
