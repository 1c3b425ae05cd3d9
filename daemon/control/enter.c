/* Ways into the guest. After `box`, the connection itself becomes a session. */
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "daemon/control/operations.h"
#include "daemon/lifecycle/guest_setup.h"

enum {
    AGENT_RETURN_MS = 15000
};

static int locate(struct request *request, struct error *error)
{
    return request_locate(request, error) < 0 ? -1 : request_plan(request, REQUEST_LENIENT, error);
}

static int wake(struct request *request, struct error *error)
{
    if (vm_pursue(request->vm, VM_WAKE, &request->task, error) < 0)
        return -1;
    const struct guest guest = vm_guest(request->vm, NULL, GUEST_CALL_MS);
    if (guest_await(&guest, AGENT_RETURN_MS, error) < 0)
        return error_hint(error, "`yard up` mends it");
    return 0;
}

static bool first_time(const struct project *project, const char *what)
{
    struct error ignored;
    AUTO_FREE char *mark = project_file(project, what);
    return !file_exists(mark) && file_write(mark, "", 0600, &ignored) == 0;
}

static int offer_ssh(struct request *request, const json_t *facts)
{
    request_offer_session(request, json_at(facts, "plan.shares"));
    json_object_set(request->result, "ssh", json_at(facts, "access.ssh"));
    return json_object_set_new(request->result, "variables",
                               json_pack("{ss ss}", "YARD_PROJECT",
                                         path_name(request->project.path), "DOCKER_BUILDKIT", "0"));
}

int operation_box(struct request *request, struct error *error)
{
    const bool root = json_flag(request->message, "root");
    if (locate(request, error) < 0)
        return -1;
    const struct backend *backend = request_backend(request);
    if ((root && backend_require(backend, BACKEND_GUEST_ROOT, "--root", error) < 0) ||
        (!json_flag(request->message, "or_ssh") &&
         backend_require(backend, BACKEND_AGENT, "this command", error) < 0) ||
        wake(request, error) < 0)
        return -1;
    json_auto_t *vm = vm_describe(request->vm);
    if (!backend_can(backend, BACKEND_AGENT))
        return offer_ssh(request, json_at(vm, "facts"));
    if (root && first_time(&request->project, "told-of-root"))
        task_report(&request->task, TASK_NOTICE,
                    "changes to the system last only until the VM stops; for tools that stay, list "
                    "them under `packages:` in yard.yaml");
    request_offer_session(request, json_at(vm, "facts.plan.shares"));
    request->becomes_session = true;
    return 0;
}

/* Gives the public half. Caller frees. */
static char *ensure_key(const struct request *request, const char *path, struct error *error)
{
    AUTO_FREE char *public = text_format("%s.pub", path);
    if (!file_exists(public)) {
        unlink(path);
        const struct program program = {.arguments =
                                            PROGRAM_ARGUMENTS("ssh-keygen", "-q", "-t", "ed25519",
                                                              "-N", "", "-C", "yard", "-f", path)};
        if (program_run(&program, &request->task, error) < 0)
            return NULL;
    }
    return file_text(public);
}

static int install_keys(const struct request *request, const char *host_key,
                        const char *user_public, struct error *error)
{
    AUTO_FREE char *secret = file_text(host_key);
    AUTO_BUFFER struct buffer environment = {0};
    json_auto_t *variables = guest_setup_variables(request->plan);
    const char *name;
    json_t *value;
    buffer_add_text(&environment, "SetEnv XDG_RUNTIME_DIR=" GUEST_RUNTIME " LANG=C.UTF-8");
    json_object_foreach (variables, name, value)
        if (text_is_plain(json_string_value(value), "-_./:") && !text_equal(name, "SSH_AUTH_SOCK"))
            buffer_printf(&environment, " %s=%s", name, json_string_value(value));
    json_t *files = json_pack("{s[{ss ss+ sb} {ss ss} {ss ss+} {ss ss}]}", "files", "path",
                              "/etc/yard/ssh_host_key", "text", secret, "\n", "private", true,
                              "path", "/etc/yard/authorized_keys", "text", user_public, "path",
                              "/etc/yard/sshd_environment", "text", environment.data, "\n", "path",
                              "/run/sshd/.keep", "text", "");
    const struct guest guest = vm_guest(request->vm, NULL, GUEST_CALL_MS);
    return guest_call(&guest, "files", files, NULL, error);
}

int operation_ssh(struct request *request, struct error *error)
{
    const bool connects = json_flag(request->message, "connect");
    if (locate(request, error) < 0 ||
        backend_require(request_backend(request), BACKEND_AGENT, "`yard ssh-config`", error) < 0 ||
        (connects && wake(request, error) < 0))
        return -1;
    AUTO_FREE char *folder = project_file(&request->project, "ssh");
    AUTO_FREE char *lock_path = path_join(folder, "lock");
    AUTO_FREE char *user_key = path_join(folder, "user_key");
    AUTO_FREE char *host_key = path_join(folder, "host_key");
    AUTO_FREE char *known_hosts = path_join(folder, "known_hosts");
    AUTO_CLOSE int lock =
        file_make_folders(folder, 0700, error) < 0 ? -1 : file_lock(lock_path, NULL, NULL, error);
    AUTO_FREE char *user_public = lock < 0 ? NULL : ensure_key(request, user_key, error);
    AUTO_FREE char *host_public = user_public ? ensure_key(request, host_key, error) : NULL;
    if (!host_public)
        return -1;
    AUTO_FREE char *pinned = text_format("yard-%s %s\n", request->project.id, host_public);
    if (connects ? install_keys(request, host_key, user_public, error) < 0
                 : file_write(known_hosts, pinned, 0600, error) < 0)
        return -1;
    json_decref(request->result);
    request->result = json_pack("{so ss ss sb}", "project", project_describe(&request->project),
                                "identity", user_key, "known_hosts", known_hosts, "forward_agent",
                                json_flag(request->plan, "ssh.forwardAgent"));
    request->becomes_session = connects;
    return 0;
}
