#include "common/os/advice_packages.h"

#include <string.h>

#include "common/os/file.h"
#include "common/text.h"

#define IMAGE_FROM_ELSEWHERE                                                                       \
    "use an image that was built elsewhere: `yard image import FILE`, or `images:` in yard.yaml"

enum family {
    FAMILY_DEBIAN,
    FAMILY_FEDORA,
    FAMILY_ARCH,
    FAMILY_SUSE,
    FAMILY_COUNT,
};

static const struct {
    const char *id, *command;
} families[FAMILY_COUNT] = {
    [FAMILY_DEBIAN] = {"debian", "sudo apt-get install"},
    [FAMILY_FEDORA] = {"fedora", "sudo dnf install"},
    [FAMILY_ARCH] = {"arch", "sudo pacman -S"},
    [FAMILY_SUSE] = {"suse", "sudo zypper install"},
};

/* By family. NULL where it has no package. */
static const struct {
    const char *program;
    const char *packages[FAMILY_COUNT];
    const char *otherwise;
} sources[] = {
    {"qemu-system-x86_64",
     {"qemu-system-x86", "qemu-system-x86-core", "qemu-system-x86", "qemu-x86"},
     NULL},
    {"qemu-system-aarch64",
     {"qemu-system-arm", "qemu-system-aarch64-core", "qemu-system-aarch64", "qemu-arm"},
     NULL},
    {"qemu-img", {"qemu-utils", "qemu-img", "qemu-img", "qemu-tools"}, NULL},
    {"libvirtd",
     {"libvirt-daemon libvirt-daemon-driver-qemu", "libvirt-daemon-driver-qemu", "libvirt",
      "libvirt-daemon-driver-qemu"},
     NULL},
    {"newuidmap", {"uidmap", "shadow-utils", "shadow", "shadow"}, NULL},
    {"ssh", {"openssh-client", "openssh-clients", "openssh", "openssh-clients"}, NULL},
    {"ssh-keygen", {"openssh-client", "openssh", "openssh", "openssh-common"}, NULL},
    {"podman", {"podman", "podman-machine", "podman", "podman"}, NULL},
    {"limactl", {NULL}, "install Lima 1.0 or later, and put limactl on the PATH"},
    {"mmdebstrap", {"mmdebstrap debian-archive-keyring"}, IMAGE_FROM_ELSEWHERE},
    {"debian-archive-keyring",
     {"debian-archive-keyring", "debian-keyring", "debian-archive-keyring"},
     IMAGE_FROM_ELSEWHERE},
};

static enum family family_of(const char *os_release)
{
    AUTO_FREE char *text = text_copy(os_release);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        for (enum family i = 0; i < FAMILY_COUNT; i++)
            if ((text_starts(line, "ID=") || text_starts(line, "ID_LIKE=")) &&
                strstr(line, families[i].id))
                return i;
    return FAMILY_COUNT;
}

char *advice_install_on(const char *os_release, const char *program)
{
    const enum family family = family_of(os_release);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (!text_equal(program, sources[i].program))
            continue;
        if (family < FAMILY_COUNT && sources[i].packages[family])
            return text_format("%s %s", families[family].command, sources[i].packages[family]);
        if (sources[i].otherwise)
            return text_copy(sources[i].otherwise);
    }
    return text_format("install %s", program);
}

char *advice_install(const char *program)
{
    AUTO_FREE char *os_release = file_text("/etc/os-release");
    return advice_install_on(os_release, program);
}

int advice_missing(const char *program, struct error *error)
{
    AUTO_FREE char *fix = advice_install(program);
    error_fail(error, "%s is not installed", program);
    return error_hint(error, "%s", fix);
}
