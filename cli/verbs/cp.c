#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/progress/progress.h"
#include "cli/progress/tar_size.h"
#include "cli/session/session.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/os/program.h"
#include "common/os/system.h"
#include "common/places.h"
#include "common/protocol/channel.h"
#include "common/text.h"

#define GUEST_SIDE "box:"

static const char guest_script[] = GUEST_SCRIPTS "/copy";

/* As with scp, a relative path starts at the home folder. */
static char *guest_path(const char *operand)
{
    const char *path = operand + strlen(GUEST_SIDE), *in_home = path_below("~", path);
    return path_absolute(GUEST_HOME, in_home ? in_home : path);
}

struct copy {
    bool inward;
    const char *source;    /* absolute, on the side that sends */
    const char *host_path; /* as the user wrote it */
    const char *const *guest_arguments, *const *host_arguments;
};

/* When it writes to /dev/null, tar reads no file's content. `total` stays 0 if it cannot tell. */
static int measure_in_guest(const char *path, uint64_t *total, struct error *error)
{
    static const char label[] = "Total bytes written: ";
    struct session session;
    json_t *fields = json_pack("{sb}", "keep_variables", true);
    json_auto_t *reply = session_open_quietly(&session, "box", fields, error);
    if (!reply)
        return -1;
    AUTO_BUFFER struct buffer said = {0};
    AUTO_FREE char *parent = path_parent(path);
    session_add_arguments(&session, PROGRAM_ARGUMENTS("tar", "-c", "-f", "/dev/null", "--totals",
                                                      "--hard-dereference", "-C", parent, "--",
                                                      path_name(path)));
    session.input = -1;
    session.captured = &said;
    session.captures_errors = true;
    if (session_run(&session, error) > 128)
        return error_fail(error, "the copy was interrupted");
    const char *found = strstr(buffer_text(&said), label);
    *total = found ? strtoull(found + strlen(label), NULL, 10) : 0;
    return 0;
}

static int measure(const struct copy *copy, uint64_t *total, struct error *error)
{
    if (!progress_is_wanted())
        return 0;
    progress_set_stage("Measuring what there is to copy");
    if (!copy->inward)
        return measure_in_guest(copy->source, total, error);
    *total = tar_size(copy->source);
    return 0;
}

/* A link in a share is the VM's to change, so it must not choose the host's file. */
static int refuse_links(const char *host_path, const json_t *reply, struct error *error)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    AUTO_FREE char *spelled =
        host_path[0] == '/' ? text_copy(host_path) : path_join(here ? here : "/", host_path);
    const json_t *shares = json_at(reply, "shares");
    for (size_t i = 0; i < json_array_size(shares); i++)
        if (file_refuse_links(spelled, json_text(json_array_get(shares, i), "path"), error) < 0)
            return -1;
    return 0;
}

/* `fd` is its end of the pipe. */
static pid_t start_helper(const struct copy *copy, int fd, struct error *error)
{
    AUTO_FREE char *helper = places_program("yard-tar");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fd, copy->inward ? STDOUT_FILENO : STDIN_FILENO);
    pid_t child;
    const int failure =
        posix_spawn(&child, helper, &actions, NULL, (char *const *)copy->host_arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return error_fail(error, "cannot start %s: %s", helper, strerror(failure));
    return child;
}

/* Runs yard-tar at one end of a pipe, and the session at the other. */
static int run_both_ends(const struct copy *copy, struct error *error)
{
    const bool inward = copy->inward;
    struct session session;
    json_t *fields = json_pack("{sb}", "keep_variables", true);
    json_auto_t *reply = session_open(&session, "box", fields, error);
    if (!reply)
        return -1;
    if (refuse_links(copy->host_path, reply, error) < 0)
        return -1;
    struct meter meter = {.task = &progress_task,
                          .what = inward ? "Copying into the VM" : "Copying out of the VM"};
    if (measure(copy, &meter.total, error) < 0)
        return -1;
    meter_set(&meter, 0);
    int ends[2];
    if (system_pipe(ends) < 0)
        return error_errno(error, "cannot make a pipe");
    AUTO_CLOSE int ours = inward ? ends[0] : ends[1];
    AUTO_CLOSE int theirs = inward ? ends[1] : ends[0];
    const pid_t child = start_helper(copy, theirs, error);
    if (child < 0)
        return -1;
    memory_close_at(&theirs);

    AUTO_BUFFER struct buffer unwanted = {0};
    session_add_arguments(&session, copy->guest_arguments);
    session.input = inward ? ours : -1;
    session.output = ours;
    session.captured = inward ? &unwanted : NULL;
    session.tame_errors = true;
    session.meter = &meter;
    const int status = session_run(&session, error);
    memory_close_at(&ours);
    const int helper_status = process_reap(child);
    if (status < 0)
        return -1;
    if (status != 0 || helper_status != 0)
        return error_fail(error, "the copy is not complete; the lines above say why");
    return 0;
}

static int transfer(const struct copy *copy, struct error *error)
{
    progress_begin(YARDD_WAITING);
    const int result = run_both_ends(copy, error);
    progress_end();
    return result;
}

static int copy_in(const char *source, const char *destination, struct error *error)
{
    AUTO_FREE char *real = realpath(source, NULL);
    AUTO_FREE char *spelled = path_absolute("/", source);
    AUTO_FREE char *target = guest_path(destination);
    if (!real)
        return error_errno(error, "cannot copy %s", source);
    const char *name = path_name(spelled[1] && !text_ends(source, "..") ? spelled : real);
    const struct copy copy = {
        .inward = true,
        .source = real,
        .host_path = source,
        .guest_arguments = PROGRAM_ARGUMENTS(guest_script, "in", target, name),
        .host_arguments = PROGRAM_ARGUMENTS("yard-tar", "pack", real, "item"),
    };
    return transfer(&copy, error);
}

static int copy_out(const char *source, const char *destination, struct error *error)
{
    AUTO_FREE char *path = guest_path(source);
    struct stat facts;
    const bool into_folder = stat(destination, &facts) == 0 && S_ISDIR(facts.st_mode);
    if (!path[1])
        return error_set(error, ERROR_USAGE,
                         "%s is the VM's whole root folder, which cannot be copied", source);
    if (!into_folder && text_ends(destination, "/"))
        return error_set(error, ERROR_USAGE, "%s is not a folder", destination);
    AUTO_FREE char *target =
        into_folder ? path_join(destination, path_name(path)) : text_copy(destination);
    const struct copy copy = {
        .source = path,
        .host_path = destination,
        .guest_arguments = PROGRAM_ARGUMENTS(guest_script, "out", path),
        .host_arguments = PROGRAM_ARGUMENTS("yard-tar", "unpack", target),
    };
    return transfer(&copy, error);
}

static int run_cp(const struct invocation *invocation, struct error *error)
{
    const char *source = invocation->operands[0], *destination = invocation->operands[1];
    if (text_starts(source, GUEST_SIDE) == text_starts(destination, GUEST_SIDE)) {
        error_set(error, ERROR_USAGE,
                  "exactly one of the two paths must be in the VM, written as " GUEST_SIDE "PATH");
        return error_hint(error, "for example, run `yard cp notes.txt " GUEST_SIDE "/tmp`");
    }
    return (text_starts(source, GUEST_SIDE) ? copy_out : copy_in)(source, destination, error);
}

const struct verb verb_cp = {
    .name = "cp",
    .function = run_cp,
    .summary = "Copy files into the VM or out of it",
    .description =
        "Write the VM's side as box:PATH. A relative PATH starts at the VM's home folder. The\n"
        "project's own folder is shared, and needs no copying. For example:\n"
        "  yard cp box:/tmp/report.txt .",
    .operands = "SOURCE DESTINATION",
    .least = 2,
    .most = 2,
};
