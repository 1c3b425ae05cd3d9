#include "daemon/lifecycle/guest_setup.h"

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/places.h"
#include "common/text.h"
#include "config/git.h"
#include "daemon/lifecycle/isolation.h"
#include "daemon/lifecycle/setup.h"
#include "store/audit.h"

json_t *guest_setup_variables(const json_t *plan)
{
    return json_pack("{ss ss ss ss ss ss ss*}", "TESTCONTAINERS_HOST_OVERRIDE", "localhost",
                     "DOCKER_HOST", "unix://" GUEST_ENGINE_SOCKET, "DOCKER_BUILDKIT", "0",
                     "LOCALDOMAIN", GUEST_SERVICE_DOMAIN, "TESTCONTAINERS_DOCKER_SOCKET_OVERRIDE",
                     "/var/run/docker.sock", "YARD_PROJECT", json_text(plan, "project.name"),
                     "SSH_AUTH_SOCK", json_flag(plan, "ssh.forwardAgent") ? GUEST_SSH_AGENT : NULL);
}

static json_t *project_files(const struct job *job, const struct boot_assets *assets)
{
    AUTO_FREE char *socket = project_socket(&job->project);
    AUTO_FREE char *identity = git_identity(&job->task);
    /* Clients bind the engine's socket by the path that they know it by. */
    json_t *files = json_pack("[{ss ss} {ss ss} {ss so}]", "path", "/run/docker.sock", "link",
                              GUEST_ENGINE_SOCKET, "path", socket, "link", GUEST_ENGINE_SOCKET,
                              "path", "/etc/gitconfig", "text", json_printable(identity));
    setup_add_certificates(files, assets->image, &job->task);
    if (json_flag(job->plan, "ssh.forwardAgent"))
        json_array_append_new(files, json_pack("{ss ss}", "path",
                                               "/etc/containers/containers.conf.d/ssh-agent.conf",
                                               "link", GUEST_SCRIPTS "/ssh-agent.conf"));
    return json_pack("{so}", "files", files);
}

static int weigh_isolation(struct job *job, const json_t *identity, struct error *error)
{
    json_auto_t *seen = job->backend->inspect(job->machine_folder);
    const bool hardware = isolation_is_by_hardware(
        host_architecture(), json_text(seen, "accelerator"), json_text(identity, "hypervisor"));
    AUTO_FREE char *signature = text_format("%.12s", json_text(identity, "hypervisor"));
    json_object_set_new(job->facts, "isolation",
                        json_pack("{ss s{ss so}}", "tier", hardware ? "vm" : "emulated", "evidence",
                                  "hypervisor_process", json_text(seen, "accelerator"), "guest_cpu",
                                  json_printable(signature)));
    if (!hardware && text_equal(json_text(job->plan, "isolation.minimum"), "vm"))
        return error_set(error, ERROR_SETUP,
                         "isolation.minimum is vm, but the guest turned out to be emulated");
    return 0;
}

/* The agent has refused something that is the project's, and would after a cold boot too. */
static int blame_project(struct error *error)
{
    if (error->code == ERROR_GUEST)
        error->code = ERROR_SETUP;
    return -1;
}

static int mount_shares(struct job *job, const struct machine *machine, struct error *error)
{
    uint64_t file_limit;
    if (job->backend->share(machine, &file_limit, &job->task, error) < 0) {
        /* The file server is no part of a template. */
        if (error->code == ERROR_FAILED)
            error->code = ERROR_SETUP;
        return -1;
    }
    /* Without it, whatever touches a share in the guest hangs. */
    setup_need(job->backend, machine->folder, MACHINE_FILE_SERVER, &job->task);
    json_t *request =
        json_pack("{sb sO ss sO sI}", "disposable", job->project.disposable, "shares",
                  json_at(job->plan, "shares"), "project", job->project.path, "guest_only",
                  json_at(job->plan, "share.guestOnly"), "file_limit", (json_int_t)file_limit);
    return guest_call(&job->guest, "shares", request, NULL, error) < 0 ? blame_project(error) : 0;
}

int guest_setup_system(struct job *job, const struct boot_assets *assets,
                       const struct machine *machine, struct error *error)
{
    const struct guest *guest = &job->guest;
    const bool forward_agent = json_flag(job->plan, "ssh.forwardAgent");
    json_auto_t *identity = NULL;
    json_auto_t *disk = NULL;
    json_auto_t *firewall = NULL;
    if (setup_identity(guest, path_name(job->project.path), &identity, error) < 0)
        return -1;

    /* The calls overlap, since podman's start is the longest and needs only the disk. */
    AUTO_CLOSE int disk_call = guest_call_begin(
        guest, "disk-open", json_pack("{sI}", "bytes", (json_int_t)machine->data_bytes), error);
    AUTO_CLOSE int firewall_call =
        guest_call_begin(guest, "firewall", json_pack("{ss}", "ruleset", job->ruleset), error);
    json_auto_t *files = project_files(job, assets);
    if (disk_call < 0 || firewall_call < 0 || weigh_isolation(job, identity, error) < 0)
        return -1;
    if (guest_call_end(guest, disk_call, &disk, error) < 0)
        return blame_project(error);
    if (guest_call(guest, "files", json_incref(files), NULL, error) < 0)
        return -1;
    json_t *release = json_pack("{sb}", "reconfigured", forward_agent);
    if (guest_call(guest, "engine-release", release, NULL, error) < 0)
        return -1;
    if (mount_shares(job, machine, error) < 0)
        return -1;
    if (guest_call_end(guest, firewall_call, &firewall, error) < 0)
        return blame_project(error);
    if (setup_confirm_firewall(firewall, &job->ruleset_mark, &job->firewall, error) < 0)
        return -1;
    if (forward_agent &&
        guest_call(guest, "ssh-agent", json_pack("{sb}", "enabled", true), NULL, error) < 0)
        return -1;
    if (setup_await_engine(guest, guest->timeout_ms, error) < 0)
        return -1;
    json_object_set_new(job->facts, "containers", json_boolean(json_flag(disk, "containers")));
    return json_flag(disk, "ready") ? 0 : setup_run(guest, "first-use", error);
}

int guest_setup_project(const struct job *job, struct error *error)
{
    static const char resume[] = GUEST_SCRIPTS "/resume-containers";
    if (setup_provision(&job->guest, job->plan, PROGRAM_ARGUMENTS("system", "user"),
                        job->project.path, error) < 0)
        return -1;
    const struct guest_command command = {
        .arguments = PROGRAM_ARGUMENTS("setsid", "--fork", resume), .timeout_ms = GUEST_CALL_MS};
    return json_flag(job->facts, "containers") ? guest_run(&job->guest, &command, error) : 0;
}
