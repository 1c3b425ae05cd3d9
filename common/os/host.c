#include "common/os/host.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/os/file.h"
#include "common/text.h"

static const struct host_architecture architectures[] = {
    {"x86_64", "amd64", "pc", "ttyS0", NULL, true},
    {"aarch64", "arm64", "virt", "ttyAMA0", "cortex-a72", false},
};

const struct host_architecture *host_architecture_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (text_equal(name, architectures[i].name) || text_equal(name, architectures[i].debian))
            return &architectures[i];
    return NULL;
}

const struct host_architecture *host_architecture(void)
{
    struct utsname system;
    uname(&system);
    return host_architecture_named(system.machine);
}

uint64_t host_figure(const char *path, const char *label)
{
    AUTO_FREE char *text = file_text(path);
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}
