/*
 * yard-jail confines a program and then becomes it, keeping its pid.
 *
 *   yard-jail SPEC PROGRAM ARGUMENTS…
 *   yard-jail --try            only says, by its status, whether the host allows that
 *   yard-jail --try-ids        the same for the use of this user's subordinate ids
 *   …/emulator ARGUMENTS…      as libvirt's emulator; the program is …/emulator.real
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <unistd.h>

#include "backends/libvirt/jail/privileges.h"
#include "backends/libvirt/jail/ram.h"
#include "backends/libvirt/jail/root.h"
#include "backends/libvirt/jail/spec.h"
#include "backends/libvirt/jail/users.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/os/subordinate.h"
#include "common/text.h"

/* libvirt leaves a key in a folder named after the domain, and QEMU reads it at start. */
static void admit_master_key(json_t *spec, char **arguments)
{
    for (; *arguments; arguments++) {
        json_auto_t *object = json_loads(*arguments, 0, NULL);
        if (text_equal(json_text(object, "qom-type"), "secret"))
            json_array_append_new(json_at(spec, "mounts"),
                                  json_pack("{ss}", "path", json_text(object, "file")));
    }
}

/*
 * A distribution's profile for libvirt's daemon is written for the system's, which is root. It lets
 * the daemon start only the emulators that it lists, and yard-jail is none of them. This daemon is
 * the user's own, and so stays exactly as confined as the yard that starts it.
 */
static void keep_apparmor_profile(void)
{
    struct error ignored;
    AUTO_FREE char *label = file_text("/proc/self/attr/apparmor/current");
    char *mode = strstr(label, " (");
    if (mode)
        *mode = '\0';
    AUTO_FREE char *request = text_format("exec %s", label);
    if (*label)
        file_write("/proc/self/attr/apparmor/exec", request, 0, &ignored);
}

/* libvirt names the domain in an argument such as "guest=NAME,debug-threads=on". */
static bool is_for_domain(char **arguments, const char *domain)
{
    AUTO_FREE char *alone = text_format("guest=%s", domain);
    AUTO_FREE char *with_options = text_format("guest=%s,", domain);
    for (; *arguments; arguments++)
        if (text_equal(*arguments, alone) || text_starts(*arguments, with_options))
            return true;
    return false;
}

/*
 * yardd may have given this start up. It then deletes the spec before it looks for the record, and
 * a later start writes a spec for another domain.
 */
static int record_if_wanted(const char *spec_path, const json_t *spec, char **arguments,
                            struct error *error)
{
    const char *domain = json_text(spec, "domain");
    if (*domain && !is_for_domain(arguments, domain))
        return error_fail(error, "this start was given up, and another has taken its place");
    if (process_record_self(json_text(spec, "record"), error) < 0)
        return -1;
    json_auto_t *again = json_load_file(spec_path, 0, NULL);
    return json_equal(again, spec) ? 0 : error_fail(error, "this start was given up");
}

static int confine(const char *spec_path, const char *program, char **arguments,
                   struct error *error)
{
    json_error_t problem;
    json_auto_t *spec = json_load_file(spec_path, 0, &problem);
    if (!spec)
        return error_fail(error, "%s", problem.text);
    if (record_if_wanted(spec_path, spec, arguments, error) < 0)
        return -1;
    if (json_flag(spec, "few_files")) {
        struct rlimit limit;
        getrlimit(RLIMIT_NOFILE, &limit);
        limit.rlim_cur = 1024;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    if (json_at(spec, "ram")) {
        admit_master_key(spec, arguments);
        if (ram_provide(json_at(spec, "ram"), arguments, error) < 0)
            return -1;
    }
    if (users_enter(spec, error) < 0)
        return -1;
    if (json_flag(spec, "keep_profile"))
        keep_apparmor_profile();
    if (!json_flag(spec, "isolate"))
        return 0;
    if (root_enter(spec, program, error) < 0)
        return -1;
    return privileges_limit(spec, error);
}

/* AppArmor lets a namespace be made, and then refuses what is done in it. */
static int try_confining(bool with_subordinate_ids)
{
    struct error error;
    struct subordinate_ids ids;
    json_auto_t *spec = json_pack("{sb}", "isolate", true);
    if (with_subordinate_ids && subordinate_find(&ids))
        json_object_set_new(spec, "ids",
                            json_pack("[oo]", spec_id_range(1, geteuid(), getegid(), 1),
                                      spec_id_range(2, ids.uid, ids.gid, 1)));
    if (users_enter(spec, &error) == 0) {
        if (mount("try", "/proc", "tmpfs", 0, NULL) == 0)
            return 0;
        error_errno(&error, "cannot mount in a user namespace");
    }
    fprintf(stderr, "%s\n", error.message);
    return 1;
}

int main(int argc, char **argv)
{
    if (argc == 2 && (text_equal(argv[1], "--try") || text_equal(argv[1], "--try-ids")))
        return try_confining(text_equal(argv[1], "--try-ids"));
    const bool emulator = text_equal(path_name(argv[0]), "emulator");
    if (!emulator && argc < 3) {
        fputs("yard-jail is a helper that yard starts by itself; see `yard --help`\n", stderr);
        return 2;
    }
    /* Without a spec, libvirt is only asking QEMU what it can do. */
    const char *spec = emulator ? getenv(SPEC_VARIABLE) : argv[1];
    char **arguments = emulator ? argv : argv + 2;
    AUTO_FREE char *named = text_format("%s%s", arguments[0], emulator ? ".real" : "");
    AUTO_FREE char *program = realpath(named, NULL);
    struct error error;
    if (!program) {
        error_errno(&error, "cannot find %s", named);
    } else if (!spec || confine(spec, program, arguments, &error) == 0) {
        arguments[0] = program;
        execv(program, arguments);
        error_errno(&error, "cannot start %s", program);
    }
    fprintf(stderr, "yard-jail: %s\n", error.message);
    return 1;
}
