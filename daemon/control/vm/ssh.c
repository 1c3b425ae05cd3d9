/* `yard ssh-config`, and the connection that its proxy command makes. */
#include <string.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "daemon/boot/guest_setup.h"
#include "daemon/control/operations.h"
#include "daemon/control/policy/protections.h"
#include "daemon/control/request/planning.h"
#include "daemon/control/vm/session_offer.h"

struct key_pair {
    char *path;
    char *public_text;
};

#define AUTO_KEY_PAIR __attribute__((cleanup(free_key_pair)))

static void free_key_pair(struct key_pair *key)
{
    memory_free_at(&key->path);
    memory_free_at(&key->public_text);
}

static int ensure_key(const char *folder, const char *name, struct key_pair *key,
                      const struct task *task, struct error *error)
{
    key->path = path_join(folder, name);
    AUTO_FREE char *public = text_format("%s.pub", key->path);
    if (!file_exists(public)) {
        unlink(key->path);
        const struct program generate = {.arguments = PROGRAM_ARGUMENTS("ssh-keygen", "-q", "-t",
                                                                        "ed25519", "-N", "", "-C",
                                                                        "yard", "-f", key->path)};
        if (program_run(&generate, task, error) < 0)
            return -1;
    }
    key->public_text = file_text(public);
    return 0;
}

/* A line for sshd's config, with those of the box's variables that need no quoting. Caller frees.
 */
static char *environment_line(const struct request *request)
{
    AUTO_STATUS struct vm_status status = {0};
    vm_read_status(request->vm, &status);
    const bool has_builder = status.facts && status.facts->has_builder;
    AUTO_TEXT_LIST struct text_list variables = {0};
    struct buffer line = {0};
    guest_setup_variables(request->plan, has_builder, &variables);
    buffer_add_text(&line, "SetEnv XDG_RUNTIME_DIR=" GUEST_RUNTIME " LANG=C.UTF-8");
    for (size_t i = 0; i < variables.count; i++) {
        const char *variable = variables.items[i];
        if (text_is_plain(strchr(variable, '=') + 1, "-_./:") &&
            !text_starts(variable, "SSH_AUTH_SOCK="))
            buffer_printf(&line, " %s", variable);
    }
    buffer_add_text(&line, "\n");
    return buffer_take(&line);
}

static void add_file(json_t *files, const char *path, const char *text, bool private)
{
    json_array_append_new(files,
                          json_pack("{ss ss sb}", "path", path, "text", text, "private", private));
}

static int install_keys(const struct request *request, const struct key_pair *host,
                        const struct key_pair *user, struct error *error)
{
    AUTO_FREE char *secret = file_text(host->path);
    AUTO_FREE char *secret_file = text_format("%s\n", secret);
    AUTO_FREE char *environment = environment_line(request);
    json_t *files = json_array();
    add_file(files, "/etc/yard/ssh_host_key", secret_file, true);
    add_file(files, "/etc/yard/authorized_keys", user->public_text, false);
    json_array_append_new(files, json_pack("{ss ss sb}", "path", "/etc/yard/sshd_environment",
                                           "text", environment, "with_variables", true));
    add_file(files, "/run/sshd/.keep", "", false);
    const struct guest guest = vm_guest(request->vm, &request->task, GUEST_CALL_MS);
    return guest_call(&guest, "files", json_pack("{so}", "files", files), NULL, error);
}

static int prepare_keys(struct request *request, bool connects, struct error *error)
{
    AUTO_FREE char *folder = project_file(&request->project, "ssh");
    AUTO_FREE char *lock_path = path_join(folder, "lock");
    if (file_make_folders(folder, 0700, error) < 0)
        return -1;
    AUTO_CLOSE int lock = file_lock(lock_path, NULL, NULL, error);
    if (lock < 0)
        return -1;
    AUTO_KEY_PAIR struct key_pair user = {0};
    AUTO_KEY_PAIR struct key_pair host = {0};
    if (ensure_key(folder, "user_key", &user, &request->task, error) < 0)
        return -1;
    if (ensure_key(folder, "host_key", &host, &request->task, error) < 0)
        return -1;
    AUTO_FREE char *known_hosts = path_join(folder, "known_hosts");
    json_object_set_new(request->result, "identity", json_string(user.path));
    json_object_set_new(request->result, "known_hosts", json_string(known_hosts));
    if (connects)
        return install_keys(request, &host, &user, error);
    AUTO_FREE char *pinned = text_format("yard-%s %s\n", request->project.id, host.public_text);
    return file_write(known_hosts, pinned, 0600, error);
}

int operation_ssh(struct request *request, struct error *error)
{
    const bool connects = json_flag(request->message, "connect");
    if (request_locate(request, error) < 0)
        return -1;
    if (planning_refresh(request, PLANNING_LENIENT, error) < 0)
        return -1;
    if (request_require(request, CAPABILITY_AGENT, "`yard ssh-config`", error) < 0)
        return -1;
    if (connects && session_wake(request, error) < 0)
        return -1;
    if (connects && protections_check(request, error) < 0)
        return -1;
    if (prepare_keys(request, connects, error) < 0)
        return -1;
    request->becomes_session = connects;
    json_object_set_new(request->result, "project", project_describe(&request->project));
    return json_object_set_new(request->result, "forward_agent",
                               json_boolean(request->plan->forward_ssh_agent));
}
