#include "guest/authority/container_trust.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/json.h"
#include "common/os/file.h"
#include "common/os/process.h"
#include "common/text.h"
#include "guest/authority/java.h"
#include "guest/authority/runtime_spec.h"
#include "guest/authority/trust_files.h"
#include "guest/authority/trust_paths.h"
#include "guest/authority/trust_variables.h"

enum {
    /* A container can mount a file system that never answers. */
    CHILD_SECONDS = 20
};

/* A child's exit status. */
enum outcome {
    JAVA_IS_COVERED,
    JAVA_NEEDS_OPTIONS,
    OUTCOME_FAILED,
};

struct installation {
    const char *id;
    const char *authority;
    const struct text_list *environment;
    bool is_further_process;
};

/* A step could copy a covered store into the image, and what it added to one would be lost. */
static bool is_build_step(const char *id)
{
    return text_starts(id, "buildah-");
}

static pid_t start_child(void)
{
    const pid_t child = fork();
    if (child == 0) {
        closefrom(STDERR_FILENO + 1);
        process_reset_signals();
        umask(S_IWGRP | S_IWOTH);
        alarm(CHILD_SECONDS);
    }
    return child;
}

static enum outcome await_child(pid_t child)
{
    const int status = child < 0 ? OUTCOME_FAILED : process_reap(child);
    return status < OUTCOME_FAILED ? (enum outcome)status : OUTCOME_FAILED;
}

static void set_variables(const char *folder, struct text_list *environment)
{
    const struct trust_targets targets = {
        .bundle = TRUST_BUNDLE, .extra = TRUST_AUTHORITY, .folder = *folder == '/' ? folder : "/"};
    trust_variables_set(environment, &targets);
}

static enum outcome look_for_java(const char *root, const struct text_list *environment)
{
    if (chroot(root) < 0 || chdir("/") < 0)
        return OUTCOME_FAILED;
    AUTO_TEXT_LIST struct text_list stores = {0};
    java_find_stores(environment, &stores);
    return java_can_cover(&stores) ? JAVA_IS_COVERED : JAVA_NEEDS_OPTIONS;
}

static bool can_cover_java(const char *root, const struct text_list *environment)
{
    const pid_t child = start_child();
    if (child == 0)
        _exit((int)look_for_java(root, environment));
    return await_child(child) == JAVA_IS_COVERED;
}

void container_trust_plan(const char *id, const char *root, const char *folder,
                          struct text_list *environment)
{
    set_variables(folder, environment);
    if (is_build_step(id) || !can_cover_java(root, environment))
        trust_variables_set_java(environment);
}

static int open_of_process(pid_t pid, const char *name)
{
    AUTO_FREE char *path = text_format("/proc/%d/%s", pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static int enter(pid_t pid, struct error *error)
{
    AUTO_CLOSE int users = open_of_process(pid, "ns/user");
    AUTO_CLOSE int mounts = open_of_process(pid, "ns/mnt");
    AUTO_CLOSE int root = open_of_process(pid, "root");
    if (users < 0 || mounts < 0 || root < 0)
        return error_errno(error, "cannot find the container");
    /* EINVAL says that this process is in that namespace already. */
    if (setns(users, CLONE_NEWUSER) < 0 && errno != EINVAL)
        return error_errno(error, "cannot join the container's users");
    if (setns(mounts, CLONE_NEWNS) < 0 || fchdir(root) < 0 || chroot(".") < 0)
        return error_errno(error, "cannot enter the container");
    if (setgid(0) < 0 || setuid(0) < 0)
        return error_errno(error, "cannot become the container's root");
    return 0;
}

static enum outcome install_for_java(const struct installation *installation, const char *roots,
                                     struct error *error)
{
    AUTO_TEXT_LIST struct text_list stores = {0};
    java_find_stores(installation->environment, &stores);
    /* A JDK that comes later is not covered, since its installation may still be under way. */
    const bool has_options =
        file_exists(TRUST_KEYSTORE) || trust_variables_name_keystore(installation->environment);
    if (has_options || is_build_step(installation->id) || !java_can_cover(&stores)) {
        if (java_put_keystore(&stores, roots, installation->authority, error) < 0)
            return OUTCOME_FAILED;
        return JAVA_NEEDS_OPTIONS;
    }
    for (size_t i = 0; i < stores.count; i++)
        if (java_cover(stores.items[i], installation->authority, error) < 0)
            return OUTCOME_FAILED;
    return JAVA_IS_COVERED;
}

static enum outcome install(pid_t pid, const struct installation *installation, struct error *error)
{
    /* An image without roots may be about to install some, which the variables would hide. */
    AUTO_FREE char *roots_of_vm = file_text(TRUST_DEBIAN_BUNDLE);
    if (enter(pid, error) < 0)
        return OUTCOME_FAILED;
    AUTO_FREE char *own_roots = trust_files_system_roots();
    const char *roots = own_roots ? own_roots : roots_of_vm;
    /* A container that is older than the authority has no such mount. */
    if (file_make_folders(TRUST_FOLDER, 0755, error) < 0)
        return OUTCOME_FAILED;
    if (trust_files_put_bundle(TRUST_AUTHORITY, installation->authority, "", error) < 0)
        return OUTCOME_FAILED;
    if (trust_files_put_bundle(TRUST_BUNDLE, installation->authority, roots, error) < 0)
        return OUTCOME_FAILED;
    if (trust_files_merge(installation->authority, installation->environment, error) < 0)
        return OUTCOME_FAILED;
    return install_for_java(installation, roots, error);
}

static json_t *read_state(const char *states, const char *id, const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s/%s", states, id, name);
    return runtime_spec_read(path);
}

static enum outcome install_in_child(const char *states, const struct installation *installation)
{
    json_auto_t *status = read_state(states, installation->id, "status");
    const pid_t child = start_child();
    if (child != 0)
        return await_child(child);
    struct error error;
    const enum outcome outcome = install((pid_t)json_count(status, "pid"), installation, &error);
    if (outcome == OUTCOME_FAILED && !installation->is_further_process)
        dprintf(STDERR_FILENO, "yard: a container did not get the project's authority: %s\n",
                error.message);
    _exit((int)outcome);
}

void container_trust_install(const char *states, const char *id, const char *authority)
{
    json_auto_t *config = read_state(states, id, "config.json");
    AUTO_TEXT_LIST struct text_list environment = {0};
    text_list_add_json(&environment, json_at(config, "process.env"));
    const struct installation installation = {
        .id = id, .authority = authority, .environment = &environment};
    install_in_child(states, &installation);
}

bool container_trust_join(const char *states, const char *id, const char *authority,
                          const char *folder, struct text_list *environment)
{
    set_variables(folder, environment);
    const struct installation installation = {
        .id = id, .authority = authority, .environment = environment, .is_further_process = true};
    const enum outcome outcome = install_in_child(states, &installation);
    if (outcome == JAVA_NEEDS_OPTIONS)
        trust_variables_set_java(environment);
    return outcome != OUTCOME_FAILED;
}
