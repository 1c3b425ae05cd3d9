#include "backends/libvirt/jail/users.h"

#include <grp.h>
#include <linux/securebits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "backends/libvirt/jail/spec.h"
#include "common/os/file.h"
#include "common/os/process.h"
#include "common/os/program.h"
#include "common/text.h"

/* `kind` is "uid" or "gid". */
static char *render_map(const json_t *ids, const char *kind)
{
    struct buffer map = {0};
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const json_t *range = json_array_get(ids, i);
        buffer_printf(&map, "%ju %ju %ju\n", (uintmax_t)json_count(range, "inside"),
                      (uintmax_t)json_count(range, kind), (uintmax_t)json_count(range, "count"));
    }
    return buffer_take(&map);
}

static int write_map(const char *pid, const json_t *ids, const char *kind, struct error *error)
{
    AUTO_FREE char *map = render_map(ids, kind);
    if (geteuid() == 0 || json_array_size(ids) == 1) {
        AUTO_FREE char *path = text_format("/proc/%s/%s_map", pid, kind);
        return file_write(path, map, 0, error);
    }
    AUTO_FREE char *helper = text_format("new%smap", kind);
    const char *arguments[16] = {helper, pid};
    char *rest = NULL;
    for (size_t i = 2; i < COUNT_OF(arguments) - 1; i++)
        arguments[i] = strtok_r(i == 2 ? map : NULL, " \n", &rest);
    return program_run(&(struct program){.arguments = arguments}, NULL, error);
}

static int write_maps(const char *pid, const json_t *ids, struct error *error)
{
    AUTO_FREE char *groups = text_format("/proc/%s/setgroups", pid);
    if (json_array_size(ids) == 1 && file_write(groups, "deny", 0, error) < 0)
        return -1;
    if (write_map(pid, ids, "uid", error) < 0)
        return -1;
    return write_map(pid, ids, "gid", error);
}

/* Only a process that stays outside the namespace can map other ids than its own into it. */
static int enter(const json_t *ids, int namespaces, struct error *error)
{
    AUTO_FREE char *pid = text_format("%d", getpid());
    int entered[2];
    const pid_t helper = pipe(entered) < 0 ? -1 : fork();
    if (helper < 0)
        return error_errno(error, "cannot start a helper");
    if (helper == 0) {
        char word;
        close(entered[1]);
        if (read(entered[0], &word, 1) != 1)
            _exit(1);
        if (write_maps(pid, ids, error) == 0)
            _exit(0);
        fprintf(stderr, "yard-jail: %s\n", error->message);
        _exit(1);
    }
    int result = 0;
    if (unshare(namespaces) < 0)
        result = error_errno(error, "cannot make a user namespace");
    else if (write(entered[1], "", 1) != 1)
        result = error_errno(error, "cannot reach the helper that maps ids");
    close(entered[0]);
    close(entered[1]);
    if (process_reap(helper) != 0 && result == 0)
        result = error_fail(error, "cannot map ids into the user namespace");
    return result;
}

int users_enter(const json_t *spec, struct error *error)
{
    const bool isolate = json_flag(spec, "isolate");
    const json_t *ids = json_at(spec, "ids");
    if (!isolate && json_array_size(ids) == 0)
        return 0;
    json_auto_t *own = json_pack("[o]", spec_id_range(1, geteuid(), getegid(), 1));
    return enter(json_array_size(ids) ? ids : own,
                 CLONE_NEWUSER | (isolate ? CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC : 0), error);
}

int users_become_owner(const json_t *spec, struct error *error)
{
    const json_t *first = json_array_get(json_at(spec, "ids"), 0);
    if (!first)
        return 0;
    const uid_t id = (uid_t)json_count(first, "inside");
    /* A file server changes its user for each request, and must not lose capabilities by that. */
    if (prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) < 0)
        return error_errno(error, "cannot keep capabilities across a change of user");
    if (setresgid(id, id, id) < 0)
        return error_errno(error, "cannot join the group of the shares' owner");
    if (setresuid(id, id, id) < 0)
        return error_errno(error, "cannot become the shares' owner");
    return 0;
}
