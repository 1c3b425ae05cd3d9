#include "backends/libvirt/vm_folder.h"

#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/text.h"

/* QEMU flushes its disks on SIGTERM. */
enum {
    HYPERVISOR_GRACE_MS = 10000
};

char *vm_folder_part_file(const char *folder, enum vm_part part, const char *extension)
{
    return text_format("%s/%s.%s", folder, backend_part_name(part), extension);
}

char *vm_folder_channel_socket(const char *folder, enum channel_port port)
{
    return text_format("%s/vm/%s.sock", folder, port == CHANNEL_CONTROL ? "control" : "egress");
}

char *vm_folder_replay_socket(const char *folder)
{
    return text_format("%s/vm/replay.sock", folder);
}

char *vm_folder_console_socket(const char *folder)
{
    return text_format("%s/vm/console.sock", folder);
}

/*
 * Each start has a domain of its own, and its sockets lie under that name, because libvirt may
 * notice the last one's end late and then deletes that one's sockets.
 */
int vm_folder_prepare(const char *folder, const char *domain, struct error *error)
{
    AUTO_FREE char *sockets = text_format("%s/%s/vm", folder, domain);
    AUTO_FREE char *link = path_join(folder, "vm");
    AUTO_FREE char *name_file = path_join(folder, "domain");
    if (file_make_folders(sockets, 0700, error) < 0)
        return -1;
    if (file_write(name_file, domain, 0600, error) < 0)
        return -1;
    if (symlink(sockets, link) < 0)
        return error_errno(error, "cannot create %s", link);
    return 0;
}

char *vm_folder_domain(const char *folder)
{
    AUTO_FREE char *name_file = path_join(folder, "domain");
    return file_text(name_file);
}

int vm_folder_watch(const char *folder, enum vm_part part)
{
    AUTO_FREE char *record = vm_folder_part_file(folder, part, "pid");
    return process_open(record, NULL);
}

/*
 * A start that was given up may still be on its way. yard-jail records its pid and then looks for
 * its spec again, and here the order is the reverse. So either this finds the process, or the
 * process finds that it is no longer wanted.
 */
static int end_part(const char *folder, enum vm_part part, struct error *error)
{
    AUTO_FREE char *spec = vm_folder_part_file(folder, part, "json");
    AUTO_FREE char *record = vm_folder_part_file(folder, part, "pid");
    unlink(spec);
    return process_end(record, part == PART_HYPERVISOR ? HYPERVISOR_GRACE_MS : 0, error);
}

int vm_folder_clear(const char *folder, struct error *error)
{
    for (enum vm_part part = 0; part < PART_COUNT; part++)
        if (end_part(folder, part, error) < 0)
            return -1;
    if (file_remove_tree(folder, error) == 0)
        return 0;
    /* That same late start may have added its pid file while the folder was being emptied. */
    return file_remove_tree(folder, error);
}
