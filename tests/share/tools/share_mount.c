/*
 * Usage: share-mount RULES.json FOLDER
 *
 * Mounts the file server's file system on FOLDER of this machine, so that real programs can play
 * the guest with no VM. The server and the agent's replay each run in a child. It prints the
 * server's pid once all is ready, and ends at SIGTERM, with the server's status. It needs root.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/process.h"
#include "common/text.h"
#include "guest/share/covers.h"
#include "guest/share/replay.h"
#include "share/host/notices.h"
#include "share/requests/dispatch.h"
#include "share/server.h"
#include "tests/share/tools/hypervisor.h"

static int device[2], agent[2];

/* This machine has no data disk, so a guest-only folder stays as the server shows it. */
int cover_mount(const char *project, const char *path, enum cover_owner owner, struct error *error)
{
    return 0;
}

void cover_unmount(const char *path)
{
}

static int serve(const char *rules_file)
{
    static struct share_rules rules;
    struct error error;
    json_auto_t *object = json_load_file(rules_file, 0, NULL);
    umask(0);
    notices_send_to(STDERR_FILENO);
    process_raise_file_limit();
    if (share_rules_from_json(object, &rules, &error) < 0 ||
        dispatch_start(&rules, NULL, &error) < 0)
        errx(1, "%s", error.message);
    if (server_run(device[1], agent[1], &error) < 0)
        errx(1, "%s", error.message);
    return 0;
}

static void stop(int signal)
{
    shutdown(device[0], SHUT_RDWR);
    shutdown(agent[0], SHUT_RDWR);
}

static void play_agent(const char *folder, pid_t server)
{
    struct stat facts;
    const int top = open(folder, O_PATH);
    if (stat(folder, &facts) < 0)
        err(1, "the file server does not answer");
    if (write(agent[0], "", 1) != 1)
        err(1, "cannot greet the file server");
    dprintf(STDOUT_FILENO, "%d\n", server);
    replay_run(agent[0], top, "");
}

int main(int argc, char **argv)
{
    if (argc != 3 || socketpair(AF_UNIX, SOCK_STREAM, 0, device) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, agent) < 0)
        return 2;
    const pid_t server = fork();
    if (server == 0)
        return serve(argv[1]);
    close(device[1]);
    close(agent[1]);

    int fuse = open("/dev/fuse", O_RDWR | O_NONBLOCK);
    AUTO_FREE char *options = text_format(
        "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other,default_permissions", fuse);
    signal(SIGTERM, stop);
    signal(SIGPIPE, SIG_IGN);
    if (mount("share-mount", argv[2], "fuse", 0, options) < 0) {
        warn("cannot mount %s with /dev/fuse", argv[2]);
        stop(0);
        return 1;
    }
    const pid_t replayer = fork();
    if (replayer == 0) {
        close(fuse);
        play_agent(argv[2], server);
        _exit(0);
    }
    hypervisor_run(fuse, device[0]);
    stop(0);
    close(fuse);
    umount2(argv[2], MNT_DETACH);
    process_reap(replayer);
    return process_reap(server);
}
