#include "guest/system/activity.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "guest/command.h"
#include "guest/system/disk.h"

/* What runs under the user's id even when the user runs nothing. */
#define SUPPORT                                                                                    \
    " systemd dbus-broker dbus-broker-lau podman exe catatonit conmon pasta pasta.avx2 "           \
    "passt.avx2 aardvark-dns yard-builder "
/* The box container's first process. */
#define BOX_INIT "yard-init"

struct census {
    ino_t own_namespace;
    bool busy, containers;
};

static ino_t pid_namespace(const char *pid)
{
    struct stat facts;
    AUTO_FREE char *path = text_format("/proc/%s/ns/pid", pid);
    return stat(path, &facts) == 0 ? facts.st_ino : 0;
}

static int count_process(void *context, const char *folder, const char *pid)
{
    struct census *census = context;
    struct stat facts;
    AUTO_FREE char *path = text_format("%s/%s/comm", folder, pid);
    if (!isdigit((unsigned char)*pid) || stat(path, &facts) < 0 || facts.st_uid < GUEST_UID)
        return 0;
    AUTO_FREE char *name = file_text(path);
    AUTO_FREE char *word = text_format(" %s ", name);
    const ino_t namespace = pid_namespace(pid);
    const bool contained = namespace && namespace != census->own_namespace;
    census->containers |= contained;
    census->busy |= contained ? !text_equal(name, BOX_INIT) : namespace && !strstr(SUPPORT, word);
    return 0;
}

static void hang_up(void)
{
    enum {
        ATTEMPTS = 250,
        ATTEMPT_US = 20000
    };
    AUTO_FREE char *list = file_text(COMMAND_CGROUP "/cgroup.procs");
    char *rest = NULL;
    for (char *pid = strtok_r(list, "\n", &rest); pid; pid = strtok_r(NULL, "\n", &rest)) {
        kill((pid_t)strtol(pid, NULL, 10), SIGTERM);
        kill((pid_t)strtol(pid, NULL, 10), SIGHUP);
    }
    for (int i = 0; i < ATTEMPTS && command_any_runs(); i++)
        usleep(ATTEMPT_US);
}

int activity_report(const json_t *request, json_t *result, struct error *error)
{
    (void)error;
    if (json_flag(request, "hang_up")) {
        /* A host that shuts down may not wait for the rest of the stop. */
        disk_flush();
        hang_up();
    }
    struct census census = {.own_namespace = pid_namespace("self"), .busy = command_any_runs()};
    if (!json_flag(request, "features_only"))
        file_each("/proc", count_process, &census);
    json_object_set_new(result, "busy", json_boolean(census.busy));
    json_object_set_new(result, "containers", json_boolean(census.containers));
    /* Every agent has this call, and an unknown one looks to yardd like a lost connection. */
    json_object_set_new(result, "features",
                        json_pack("[sssss]", CHANNEL_FREEZE, CHANNEL_STORAGE_CHECK, CHANNEL_BUILDER,
                                  CHANNEL_REPLAY, CHANNEL_AUTHORITY));
    return 0;
}
