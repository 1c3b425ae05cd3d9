#include "backends/libvirt/examine.h"

#include <unistd.h>

#include "backends/libvirt/accelerator.h"
#include "backends/libvirt/file_server.h"
#include "backends/libvirt/limits.h"
#include "backends/libvirt/security_module.h"
#include "backends/libvirt/service.h"
#include "common/advice.h"
#include "common/os/account.h"
#include "common/os/program.h"
#include "common/os/subordinate.h"
#include "common/places.h"
#include "common/text.h"

static int try_jail(const char *option, const struct task *task, struct error *error)
{
    AUTO_FREE char *jail = places_program("yard-jail");
    const struct program program = {
        .arguments = PROGRAM_ARGUMENTS(jail, option), .timeout_ms = 10000, .patient = true};
    return program_run(&program, task, error);
}

static bool examine_namespaces(json_t *findings, const struct task *task)
{
    static const char name[] = "user namespaces";
    struct error error;
    if (try_jail("--try", task, &error) == 0) {
        advice_add_finding(findings, name, FINDING_OK, "QEMU and the file server can be confined",
                           NULL);
        return true;
    }
    AUTO_FREE char *fix = security_module_advise_namespaces();
    advice_add_finding(findings, name, FINDING_PROBLEM, error.message, fix);
    return false;
}

static void examine_ids(json_t *findings, bool namespaces_work, const struct task *task)
{
    static const char name[] = "subordinate ids";
    struct subordinate_ids ids;
    struct error error;
    if (geteuid() != 0 && !subordinate_find(&ids)) {
        AUTO_FREE char *helper = program_find(task, "newuidmap");
        AUTO_FREE char *fix =
            helper ? text_copy(ADVICE_SUBORDINATE_IDS) : advice_install("newuidmap");
        advice_add_finding(findings, name, FINDING_WARNING,
                           "this user has no subordinate ids, so chown does nothing in shared "
                           "folders, and no guest image can be built",
                           fix);
    } else if (geteuid() == 0 || !namespaces_work || try_jail("--try-ids", task, &error) == 0) {
        advice_add_finding(findings, name, FINDING_OK, "containers can own files in shares", NULL);
    } else if (account_has_switched_group()) {
        AUTO_FREE char *group = account_group_name(getegid());
        AUTO_FREE char *detail = text_format(
            "newuidmap refuses, because `newgrp` or `sg` has made %s yardd's primary group", group);
        advice_add_finding(findings, name, FINDING_PROBLEM, detail,
                           "log in again, or run `su - $USER`; then run `yard daemon stop`");
    } else {
        advice_add_finding(findings, name, FINDING_PROBLEM, error.message,
                           "newuidmap must be able to gain privileges: start yard outside "
                           "NoNewPrivileges, or a container's no-new-privileges, then run `yard "
                           "daemon stop`");
    }
}

static void examine_file_server(json_t *findings, const struct task *task)
{
    static const char name[] = "share filter";
    struct error error;
    if (file_server_try(task, &error) == 0)
        advice_add_finding(findings, name, FINDING_OK, "it can hide files and guard git", NULL);
    else
        advice_add_finding(findings, name, FINDING_PROBLEM, error.message,
                           "no folder is shared without it; it needs Linux 5.12 with seccomp, and "
                           "a container or service around yard must allow openat2 and seccomp");
}

static void examine_kvm(const struct backend_needs *needs, const char *qemu, json_t *findings,
                        const struct task *task)
{
    const char *kernel = qemu ? needs->kernel : NULL;
    const struct kvm_problem problem = accelerator_find_problem(qemu, kernel, task);
    if (*problem.detail)
        advice_add_finding(findings, "KVM", needs->kvm ? FINDING_PROBLEM : FINDING_WARNING,
                           problem.detail, problem.fix);
    else
        advice_add_finding(findings, "KVM", FINDING_OK,
                           kernel ? "a test VM ran with it" : "/dev/kvm opens", NULL);
}

void examine_host(const struct backend_needs *needs, json_t *findings, const struct task *task)
{
    struct error ignored;
    AUTO_FREE char *qemu_name = text_format("qemu-system-%s", host_architecture()->name);
    AUTO_FREE char *qemu = service_find_qemu(task, &ignored);
    AUTO_FREE char *disk_tool = program_find(task, "qemu-img");
    AUTO_FREE char *daemon = service_find_daemon(task, &ignored);
    advice_add_program(findings, qemu_name, qemu, FINDING_PROBLEM);
    advice_add_program(findings, "qemu-img", disk_tool, FINDING_PROBLEM);
    advice_add_program(findings, "libvirtd", daemon, FINDING_PROBLEM);
    /* Scripts look for this finding. */
    advice_add_finding(findings, "virtiofsd", FINDING_OK,
                       "not needed: yard has a file server of its own", NULL);
    examine_file_server(findings, task);
    limits_examine(needs->memory, findings);
    const bool namespaces_work = examine_namespaces(findings, task);
    examine_ids(findings, namespaces_work, task);
    examine_kvm(needs, qemu, findings, task);
}
