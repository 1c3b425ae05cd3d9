#include "backends/libvirt/file_server.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/libvirt/confine.h"
#include "backends/libvirt/jail/spec.h"
#include "backends/libvirt/vm_folder.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/process.h"
#include "common/os/program.h"
#include "common/places.h"
#include "common/text.h"
#include "config/share_rules.h"

enum {
    NOTICES_SHOWN = 3,
    NOTICE_SECONDS = 600,
};

/* The server cannot open a file of yard's own. Gives a descriptor. */
static int write_rules(const struct plan *plan, const struct task *task, struct error *error)
{
    AUTO_SHARE_RULES struct share_rules rules = {0};
    config_share_rules(plan, task, &rules);
    json_auto_t *object = share_rules_to_json(&rules);
    AUTO_CLOSE int fd = memfd_create("yard-rules", MFD_CLOEXEC);
    if (fd < 0 || json_dumpfd(object, fd, JSON_COMPACT) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return error_errno(error, "cannot write the file server's rules");
    return memory_take_fd(&fd);
}

int file_server_start(const struct backend_spec *vm, const char *socket, const struct task *task,
                      struct error *error)
{
    const char *folder = vm->vm.run_folder;
    if (confine_file_server(vm, task, error) < 0)
        return -1;
    AUTO_CLOSE int listener = io_listen(socket, 0600);
    if (listener < 0)
        return error_errno(error, "cannot listen on %s", socket);
    AUTO_FREE char *agent_socket = vm_folder_replay_socket(folder);
    AUTO_CLOSE int agent = io_connect(agent_socket, IO_BLOCKING);
    if (agent < 0)
        return error_errno(error, "cannot connect to %s", agent_socket);
    AUTO_CLOSE int rules = write_rules(vm->plan, task, error);
    if (rules < 0)
        return -1;

    AUTO_FREE char *jail = places_program("yard-jail");
    AUTO_FREE char *server = places_program("yard-share");
    AUTO_FREE char *spec = vm_folder_part_file(folder, PART_FILE_SERVER, "json");
    AUTO_FREE char *log = vm_folder_part_file(folder, PART_FILE_SERVER, "log");
    /* In the order of enum share_descriptor. */
    const int passed[] = {listener, agent, rules};
    const struct program program = {.arguments = PROGRAM_ARGUMENTS(jail, spec, server, SPEC_SHARES),
                                    .passed = passed,
                                    .passed_count = COUNT_OF(passed)};
    process_raise_file_limit();
    AUTO_CLOSE int handle = program_detach(&program, log, task, error);
    return handle < 0 ? -1 : 0;
}

int file_server_try(const struct task *task, struct error *error)
{
    AUTO_FREE char *server = places_program("yard-share");
    const struct program program = {
        .arguments = PROGRAM_ARGUMENTS(server, "--try"), .timeout_ms = 10000, .patient = true};
    return program_run(&program, task, error);
}

char *file_server_complaints(const char *folder)
{
    AUTO_FREE char *log = vm_folder_part_file(folder, PART_FILE_SERVER, "log");
    return file_tail(log, 600);
}

void file_server_notices(const char *folder, struct text_list *notices)
{
    AUTO_FREE char *log = vm_folder_part_file(folder, PART_FILE_SERVER, "log");
    struct stat facts;
    if (stat(log, &facts) < 0 || clock_wall() / 1000 - facts.st_mtime > NOTICE_SECONDS)
        return;
    AUTO_FREE char *text = file_tail(log, 4096);
    AUTO_TEXT_LIST struct text_list all = {0};
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (text_starts(line, SHARE_NOTICE))
            text_list_add(&all, line + strlen(SHARE_NOTICE));
    for (size_t i = all.count > NOTICES_SHOWN ? all.count - NOTICES_SHOWN : 0; i < all.count; i++)
        text_list_add_once(notices, all.items[i]);
}
