#include "backends/libvirt/jail/ram.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backends/libvirt/jail/spec.h"
#include "backends/libvirt/sparse.h"
#include "common/text.h"

static int redirect_argument(char **arguments, struct error *error)
{
    for (; *arguments; arguments++) {
        json_auto_t *object = json_loads(*arguments, 0, NULL);
        if (!text_equal(json_text(object, "qom-type"), "memory-backend-memfd"))
            continue;
        json_object_set_new(object, "qom-type", json_string("memory-backend-file"));
        json_object_set_new(object, "mem-path", json_sprintf("/proc/self/fd/%d", SPEC_RAM_FD));
        *arguments = json_dumps(object, JSON_COMPACT);
        return 0;
    }
    return error_fail(error, "libvirt gave QEMU no memory argument that yard knows");
}

int ram_provide(const json_t *ram, char **arguments, struct error *error)
{
    const off_t size = (off_t)json_count(ram, "bytes");
    AUTO_CLOSE int fd = memfd_create("yard-ram", MFD_CLOEXEC);
    if (fd < 0 || ftruncate(fd, size) < 0)
        return error_errno(error, "cannot make the VM's memory");
    if (dup2(fd, SPEC_RAM_FD) < 0)
        return error_errno(error, "cannot make the VM's memory");
    /* A yardd from before an upgrade leaves the filling to the jail. */
    if (json_at(ram, "from")) {
        AUTO_CLOSE int from = open(json_text(ram, "from"), O_RDONLY | O_CLOEXEC);
        if (from < 0 || sparse_copy(from, fd, 0, size, false) < 0)
            return error_errno(error, "cannot load %s", json_text(ram, "from"));
    }
    return redirect_argument(arguments, error);
}
