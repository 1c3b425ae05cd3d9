/*
 * yard-share is a VM's file server, and the filter between the guest and the shares. yardd starts
 * it in a jail, with the descriptors that model/share_rules.h lists.
 *
 *   yard-share ROOT    serves; ROOT has each share at its path on the host
 *   yard-share --try   only says, by its status, whether this kernel has what it needs
 */
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/system.h"
#include "common/text.h"
#include "share/confinement.h"
#include "share/host/notices.h"
#include "share/requests/bounds.h"
#include "share/requests/dispatch.h"
#include "share/server.h"

static int read_rules(struct share_rules *rules, struct error *error)
{
    json_error_t problem;
    json_auto_t *object = json_loadfd(SHARE_FD_RULES, 0, &problem);
    close(SHARE_FD_RULES);
    if (!object)
        return error_fail(error, "cannot read the rules: %s", problem.text);
    return share_rules_from_json(object, rules, error);
}

static int try_kernel(struct error *error)
{
    AUTO_CLOSE int fd = system_open_beneath(AT_FDCWD, ".", O_PATH);
    if (fd < 0)
        return error_errno(error, "the kernel does not offer openat2");
    return confinement_of_server(error);
}

static int serve(const char *root, struct error *error)
{
    /* The guest has applied its own. */
    umask(0);
    notices_send_to(STDERR_FILENO);
    /* Otherwise each large write would have its memory mapped and cleared anew. */
    mallopt(M_MMAP_THRESHOLD, 4 * REQUEST_LIMIT);
    mallopt(M_TRIM_THRESHOLD, 8 * REQUEST_LIMIT);
    AUTO_SHARE_RULES struct share_rules rules = {0};
    if (read_rules(&rules, error) < 0)
        return -1;
    if (dispatch_start(&rules, root, error) < 0)
        return -1;
    if (try_kernel(error) < 0)
        return -1;
    AUTO_CLOSE int device = accept4(SHARE_FD_DEVICE, NULL, NULL, SOCK_CLOEXEC);
    if (device < 0)
        return error_errno(error, "the hypervisor did not connect");
    close(SHARE_FD_DEVICE);
    return server_run(device, SHARE_FD_AGENT, error);
}

int main(int argc, char **argv)
{
    if (argc != 2 || (*argv[1] != '/' && !text_equal(argv[1], "--try"))) {
        fputs("yard-share is a helper that yard starts by itself; see `yard --help`\n", stderr);
        return 2;
    }
    struct error error;
    if ((*argv[1] == '/' ? serve(argv[1], &error) : try_kernel(&error)) == 0)
        return 0;
    fprintf(stderr, "yard-share: %s\n", error.message);
    return 1;
}
