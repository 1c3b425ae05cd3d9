#include "backends/libvirt/file_server.h"

#include <string.h>

#include "backends/libvirt/confine.h"
#include "backends/libvirt/jail/spec.h"
#include "backends/libvirt/vm_folder.h"
#include "common/advice.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/process.h"
#include "common/os/program.h"
#include "common/places.h"
#include "common/text.h"

char *file_server_find(const struct task *task)
{
    static const char *const names[] = {"virtiofsd", "/usr/libexec/virtiofsd", "/usr/lib/virtiofsd",
                                        "/usr/lib/qemu/virtiofsd"};
    char *path = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !path; i++)
        path = program_find(task, names[i]);
    return path;
}

/* Caller frees. */
static char *ask_for_help(const char *path, const struct task *task)
{
    struct error ignored;
    struct buffer help = {0};
    program_run(&(struct program){.arguments = PROGRAM_ARGUMENTS(path, "--help"),
                                  .output = &help,
                                  .timeout_ms = 10000,
                                  .patient = true},
                task, &ignored);
    return buffer_take(&help);
}

static bool has_overlay(const struct share_list *shares)
{
    for (size_t i = 0; i < shares->count; i++)
        if (shares->items[i].overlay)
            return true;
    return false;
}

int file_server_start(const struct backend_spec *vm, const char *socket, uint64_t *file_limit,
                      const struct task *task, struct error *error)
{
    AUTO_FREE char *server = file_server_find(task);
    if (!server)
        return advice_missing("virtiofsd", error);
    AUTO_FREE char *jail = places_program("yard-jail");
    AUTO_FREE char *spec = vm_folder_part_file(vm->vm.run_folder, PART_FILE_SERVER, "json");
    AUTO_FREE char *log = vm_folder_part_file(vm->vm.run_folder, PART_FILE_SERVER, "log");
    if (confine_file_server(vm, task, error) < 0)
        return -1;
    AUTO_CLOSE int listener = io_listen(socket, 0600);
    if (listener < 0)
        return error_errno(error, "cannot listen on %s", socket);

    /* The Rust server shows each of the host's mounts as one, and an overlay cannot enter those. */
    static const char no_submounts[] = "--no-announce-submounts";
    AUTO_FREE char *help = ask_for_help(server, task);
    if (task_sleep(task, 0, error) < 0)
        return -1;
    const bool flatten = has_overlay(&vm->plan->shares) && strstr(help, no_submounts);

    /* The jail is the sandbox. Each server's own would need more than an ordinary user has. */
    static const char source[] = "source=" SPEC_SHARES;
    const char *const *rust =
        PROGRAM_ARGUMENTS(jail, spec, server, "--fd=3", "--shared-dir", SPEC_SHARES,
                          "--sandbox=none", "--cache=auto", "--inode-file-handles=never",
                          "--rlimit-nofile=0", "--log-level=error", flatten ? no_submounts : NULL);
    const char *const *old =
        PROGRAM_ARGUMENTS(jail, spec, server, "--fd=3", "-o", source, "-o",
                          "sandbox=chroot,cache=auto,log_level=err", "--rlimit-nofile=0");
    const struct program program = {.arguments = strstr(help, "--shared-dir") ? rust : old};
    *file_limit = process_raise_file_limit();
    AUTO_CLOSE int handle = program_detach(&program, log, listener, task, error);
    return handle < 0 ? -1 : 0;
}

char *file_server_complaints(const char *folder)
{
    AUTO_FREE char *log = vm_folder_part_file(folder, PART_FILE_SERVER, "log");
    return file_tail(log, 600);
}
