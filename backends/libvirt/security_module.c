#include "backends/libvirt/security_module.h"

#include <stdlib.h>
#include <string.h>

#include "backends/libvirt/file_server.h"
#include "backends/libvirt/service.h"
#include "common/advice.h"
#include "common/escape.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/places.h"
#include "common/text.h"

#define PROFILES "/sys/kernel/security/apparmor/policy/profiles"
#define FINDING_NAME "security profile"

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

static void blame_profile(json_t *findings, const char *profile, const char *confined)
{
    AUTO_FREE char *detail =
        text_format("the AppArmor profile %s confines %s, and may be the cause", profile, confined);
    AUTO_FREE char *quoted = escape_sh(profile);
    AUTO_FREE char *fix = text_format("`sudo journalctl -k -g DENIED` shows what it refuses; allow "
                                      "that in the profile, or run `sudo aa-complain %s`",
                                      quoted);
    advice_add_finding(findings, FINDING_NAME, FINDING_PROBLEM, detail, fix);
}

struct search {
    const json_t *programs;
    json_t *findings;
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
        blame_profile(search->findings, name, program);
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

void security_module_explain(const struct error *failure, json_t *findings, const struct task *task)
{
    struct error ignored;
    json_auto_t *programs = json_array();
    add_program(programs, places_program("yard-jail"));
    add_program(programs, service_find_qemu(task, &ignored));
    add_program(programs, file_server_find(task));
    file_each(PROFILES, examine_profile, &(struct search){programs, findings});

    if (!strstr(failure->message, "Permission denied"))
        return;
    AUTO_FREE char *profile = own_profile();
    if (profile)
        blame_profile(findings, profile, "yardd");
    if (holds("/sys/fs/selinux/enforce", "1"))
        advice_add_finding(findings, FINDING_NAME, FINDING_PROBLEM,
                           "SELinux is enforcing, and may be the cause",
                           "`sudo ausearch -m avc -ts recent` shows what it refused, and "
                           "`audit2allow` makes a rule from that");
}
