#include "backends/libvirt/security_module.h"

#include <stdlib.h>
#include <string.h>

#include "backends/libvirt/file_server.h"
#include "backends/libvirt/service.h"
#include "common/escape.h"
#include "common/os/file.h"
#include "common/places.h"
#include "common/text.h"

#define PROFILES "/sys/kernel/security/apparmor/policy/profiles"

static bool holds(const char *path, const char *expected)
{
    AUTO_FREE char *value = file_text(path);
    return text_equal(value, expected);
}

/* The name of the AppArmor profile that confines this process, or NULL. Caller frees. */
static char *own_profile(void)
{
    AUTO_FREE char *label = file_text("/proc/self/attr/apparmor/current");
    const char *mode = strstr(label, " (enforce)");
    return mode ? text_slice(label, (size_t)(mode - label)) : NULL;
}

char *security_module_advise_namespaces(void)
{
    static const char *const kinds[] = {"user", "mnt", "net", "ipc"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        AUTO_FREE char *limit = text_format("/proc/sys/user/max_%s_namespaces", kinds[i]);
        if (holds(limit, "0"))
            return text_format("sudo sysctl user.max_%s_namespaces=15000", kinds[i]);
    }
    if (holds("/proc/sys/kernel/unprivileged_userns_clone", "0"))
        return text_copy("sudo sysctl kernel.unprivileged_userns_clone=1");
    AUTO_FREE char *profile = own_profile();
    if (!profile && !holds("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1"))
        return text_copy("if this is a container, start it with --privileged; a plain chroot "
                         "cannot have user namespaces");
    AUTO_FREE char *script = places_template("host/apparmor-profile");
    AUTO_FREE char *jail = places_program("yard-jail");
    AUTO_FREE char *quoted_script = escape_sh(script);
    AUTO_FREE char *quoted_jail = escape_sh(jail);
    return text_format("AppArmor restricts them, so give yard a profile: sudo %s add %s",
                       quoted_script, quoted_jail);
}

static int blame_profile(const char *profile, const char *confined, struct error *error)
{
    AUTO_FREE char *quoted = escape_sh(profile);
    return error_hint(error,
                      "the AppArmor profile %s confines %s; `sudo journalctl -k -g DENIED` shows "
                      "what it refuses. Allow that in the profile, or run `sudo aa-complain %s`",
                      profile, confined, quoted);
}

struct search {
    const json_t *programs;
    struct error *error;
};

static int examine_profile(void *context, const char *profiles, const char *entry)
{
    const struct search *search = context;
    AUTO_FREE char *mode_path = text_format("%s/%s/mode", profiles, entry);
    AUTO_FREE char *name_path = text_format("%s/%s/name", profiles, entry);
    AUTO_FREE char *program_path = text_format("%s/%s/attach", profiles, entry);
    AUTO_FREE char *name = file_text(name_path);
    AUTO_FREE char *program = file_text(program_path);
    if (holds(mode_path, "enforce") && json_has_text(search->programs, program))
        return blame_profile(name, program, search->error);
    return 0;
}

/* Owns `path`, which may be NULL. */
static void add_program(json_t *programs, char *path)
{
    AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;
    if (real)
        json_array_append_new(programs, json_string(real));
    free(path);
}

int security_module_explain(const struct task *task, struct error *error)
{
    struct error ignored;
    json_auto_t *programs = json_array();
    add_program(programs, places_program("yard-jail"));
    add_program(programs, service_find_qemu(task, &ignored));
    add_program(programs, file_server_find(task));
    if (file_each(PROFILES, examine_profile, &(struct search){programs, error}) != 0)
        return -1;
    if (!strstr(error->message, "Permission denied"))
        return -1;
    AUTO_FREE char *profile = own_profile();
    if (profile)
        return blame_profile(profile, "yardd", error);
    if (holds("/sys/fs/selinux/enforce", "1"))
        return error_hint(error, "SELinux is enforcing; `sudo ausearch -m avc -ts recent` shows "
                                 "what it refused, and `audit2allow` makes a rule from that");
    return -1;
}
