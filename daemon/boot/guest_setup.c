#include "daemon/boot/guest_setup.h"

#include "backends/calls.h"
#include "common/os/clock.h"
#include "common/os/path.h"
#include "common/os/time_zone.h"
#include "common/text.h"
#include "config/git.h"
#include "daemon/boot/isolation.h"
#include "daemon/job/engine_storage.h"
#include "daemon/job/guest_steps.h"
#include "daemon/job/refusals.h"
#include "daemon/secrets/terms.h"
#include "model/client_variables.h"
#include "store/marks.h"
#include "store/shared_files.h"

void guest_setup_variables(const struct plan *plan, bool has_builder, struct text_list *variables)
{
    text_list_add(variables, "TESTCONTAINERS_HOST_OVERRIDE=localhost");
    text_list_add(variables, "DOCKER_HOST=unix:///run/docker.sock");
    if (!has_builder)
        text_list_add(variables, "DOCKER_BUILDKIT=0");
    text_list_add(variables, "LOCALDOMAIN=" GUEST_SERVICE_DOMAIN);
    text_list_add(variables, "TESTCONTAINERS_DOCKER_SOCKET_OVERRIDE=/var/run/docker.sock");
    text_list_add_format(variables, "YARD_PROJECT=%s", path_name(plan->project.path));
    /* The guard refuses what rerere writes, and this outranks the repository's own setting. */
    if (plan->git == GIT_GUARDED)
        text_list_add(variables, "GIT_CONFIG_PARAMETERS='rerere.enabled=false'");
    if (plan->forward_ssh_agent)
        text_list_add(variables, "SSH_AUTH_SOCK=" GUEST_SSH_AGENT);
    terms_add_placeholders(plan, variables);
}

static void add_link(json_t *files, const char *path, const char *target)
{
    json_array_append_new(files, json_pack("{ss ss}", "path", path, "link", target));
}

/* The agent skips a zone that the guest does not know. */
static void add_time_zone(json_t *files, const char *zone)
{
    if (!zone)
        return;
    AUTO_FREE char *rules = path_join(TIME_ZONE_FOLDER, zone);
    json_array_append_new(
        files, json_pack("{ss ss ss}", "path", "/etc/localtime", "link", rules, "needs", rules));
    json_array_append_new(files, json_pack("{ss ss+ ss}", "path", "/etc/timezone", "text", zone,
                                           "\n", "needs", rules));
}

/* Compose files bind these two files to give a container the host's zone. The last one holds. */
static void add_time_zones(json_t *files, const struct task *task)
{
    AUTO_FREE char *system_zone = time_zone_of_system();
    AUTO_FREE char *own_zone = time_zone_named_by(task_getenv(task, "TZ"));
    add_time_zone(files, "Etc/UTC");
    add_time_zone(files, system_zone);
    add_time_zone(files, own_zone);
}

static json_t *project_files(const struct job *job, const struct boot_assets *assets)
{
    AUTO_FREE char *socket = project_socket(&job->project);
    AUTO_FREE char *identity = git_identity(&job->task);
    json_t *files = json_array();
    add_link(files, "/run/docker.sock", GUEST_DOCKER_SOCKET);
    /* Clients bind the engine's socket by the path that they know it by. */
    add_link(files, socket, GUEST_DOCKER_SOCKET);
    json_array_append_new(
        files, json_pack("{ss so}", "path", "/etc/gitconfig", "text", json_printable(identity)));
    add_time_zones(files, &job->task);
    if (assets)
        guest_steps_add_certificates(files, assets->image, &job->task);
    if (job->plan->forward_ssh_agent)
        add_link(files, "/etc/containers/containers.conf.d/ssh-agent.conf",
                 GUEST_SCRIPTS "/ssh-agent.conf");
    return json_pack("{so}", "files", files);
}

static int check_isolation(const struct job *job, const char *guest_cpu,
                           struct vm_isolation *isolation, struct error *error)
{
    AUTO_VIEW struct backend_view view = {0};
    backend_inspect(job->backend, &job->address.vm, &view);
    const bool hardware =
        isolation_is_by_hardware(host_architecture(), view.accelerator, guest_cpu);
    AUTO_FREE char *signature = text_format("%.12s", guest_cpu);
    isolation->tier = hardware ? ISOLATION_VM : ISOLATION_EMULATED;
    text_store(isolation->process_accelerator, sizeof(isolation->process_accelerator),
               view.accelerator);
    text_store(isolation->guest_cpu, sizeof(isolation->guest_cpu), signature);
    if (isolation->tier < job->plan->minimum_isolation)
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

static int offer_shares(struct job *job, const struct backend_spec *spec, struct error *error)
{
    if (!job->backend->shares)
        return 0;
    if (!job->project.disposable && shared_files_note(&job->project, &job->plan->shares, error) < 0)
        return -1;
    if (backend_offer_shares(job->backend, spec, &job->task, error) < 0) {
        /* The file server is no part of a template. */
        if (error->code == ERROR_FAILED)
            error->code = ERROR_SETUP;
        return -1;
    }
    /* Without it, whatever touches a share in the guest hangs. */
    job_need(job, PART_FILE_SERVER);
    task_report(&job->task, TASK_TRACE, "host: plugging in the share");
    return 0;
}

static int mount_shares(const struct job *job, struct error *error)
{
    json_t *request = json_object();
    json_object_set_new(request, "disposable", json_boolean(job->project.disposable));
    json_object_set_new(request, "shares", share_list_to_json(&job->plan->shares));
    json_object_set_new(request, "project", json_string(job->project.path));
    json_object_set_new(request, "guest_only", text_list_to_json(&job->plan->guest_only));
    if (guest_call(&job->guest, "shares", request, NULL, error) < 0)
        return blame_project(error);
    return 0;
}

/* A template was saved with podman paused. Now that the data disk is mounted, it may go on. */
static int release_engine(const struct job *job, struct error *error)
{
    json_t *request = json_pack("{sb}", "reconfigured", job->plan->forward_ssh_agent);
    return guest_call(&job->guest, "engine-release", request, NULL, error);
}

static int open_network(const struct job *job, struct latch *firewall, struct error *error)
{
    if (latch_wait(firewall, &job->task, error) < 0)
        return blame_project(error);
    if (vm_connections_await_egress(job->connections, &job->task, error) < 0)
        return -1;
    if (!job->plan->forward_ssh_agent)
        return 0;
    return guest_call(&job->guest, "ssh-agent", json_pack("{sb}", "enabled", true), NULL, error);
}

static int note_builder(const struct job *job, struct vm_facts *facts, struct error *error)
{
    if (guest_steps_ask_feature(&job->guest, CHANNEL_BUILDER, &facts->has_builder, error) < 0)
        return -1;
    if (job->project.disposable)
        return 0;
    return marks_set(&job->project, MARK_BUILDER, facts->has_builder, error);
}

/*
 * The host plugs the share in while the guest is at work. A guest that may yet be refused for its
 * isolation gets it only afterwards.
 */
static int give_identity_and_share(struct job *job, const struct backend_spec *spec,
                                   struct vm_facts *facts, struct error *error)
{
    const bool may_be_refused = job->plan->minimum_isolation == ISOLATION_VM;
    json_t *request = guest_steps_identity(path_name(job->project.path));
    AUTO_CLOSE int call = guest_call_begin(&job->guest, "identity", request, error);
    if (call < 0)
        return -1;
    if (!may_be_refused && offer_shares(job, spec, error) < 0)
        return -1;
    json_auto_t *identity = NULL;
    if (guest_call_end(&job->guest, call, &identity, error) < 0)
        return -1;
    if (check_isolation(job, json_text(identity, "hypervisor"), &facts->isolation, error) < 0)
        return -1;
    return may_be_refused ? offer_shares(job, spec, error) : 0;
}

static int open_disk(const struct job *job, const struct backend_spec *spec, struct vm_facts *facts,
                     bool *is_unused, struct error *error)
{
    const uint64_t bytes = spec->boot ? spec->boot->data_bytes : job->plan->disk;
    json_t *size = json_pack("{sI}", "bytes", (json_int_t)bytes);
    json_auto_t *disk = NULL;
    if (guest_call(&job->guest, "disk-open", size, &disk, error) < 0)
        return blame_project(error);
    facts->has_containers = json_flag(disk, "containers");
    *is_unused = !json_flag(disk, "ready");
    if (json_flag(disk, "repaired"))
        task_report(&job->task, TASK_NOTICE,
                    "the data disk had errors and was repaired; if files are missing, look in the "
                    "VM's /var/lib/yard/lost+found");
    return 0;
}

/* The calls overlap, since podman's start is the longest and needs only the disk and the files. */
int guest_setup_system(struct job *job, const struct backend_spec *spec,
                       const struct boot_assets *assets, struct vm_facts *facts,
                       struct error *error)
{
    const struct guest *guest = &job->guest;
    const bool primed = spec->boot && spec->boot->primed;
    AUTO_LATCH struct latch *firewall = job_load_firewall(job);
    if (give_identity_and_share(job, spec, facts, error) < 0)
        return -1;
    AUTO_CLOSE int files = guest_call_begin(guest, "files", project_files(job, assets), error);
    if (files < 0)
        return -1;
    bool disk_is_unused = false;
    if (!primed && open_disk(job, spec, facts, &disk_is_unused, error) < 0)
        return -1;
    if (guest_call_end(guest, files, NULL, error) < 0)
        return -1;
    if (!primed && release_engine(job, error) < 0)
        return -1;
    if (job->backend->shares && mount_shares(job, error) < 0)
        return -1;
    if (open_network(job, firewall, error) < 0)
        return -1;
    task_report(&job->task, TASK_TRACE, "guest: the firewall and the way out");
    if (note_builder(job, facts, error) < 0)
        return -1;
    if (guest_steps_await_engine(guest, guest->timeout_ms, error) < 0)
        return -1;
    task_report(&job->task, TASK_TRACE, "guest: podman's first answer");
    if (engine_storage_check_at_start(guest, error) < 0)
        return -1;
    return disk_is_unused ? guest_steps_run_script(guest, "first-use", error) : 0;
}

/* Whoever starts from a snapshot is about to use its containers, so only that start waits. */
static int resume_containers(const struct job *job, struct error *error)
{
    if (!job->restored && !job->project.disposable)
        return guest_call(&job->guest, "resume-containers", NULL, NULL, error);
    task_report(&job->task, TASK_STEP, "Starting containers");
    if (guest_steps_run_script(&job->guest, "resume-containers", error) == 0)
        return 0;
    if (error->code == ERROR_CANCELLED || job_has_lost(job, PART_HYPERVISOR))
        return -1;
    task_report(&job->task, TASK_NOTICE, "not every container started again: %s", error->message);
    return 0;
}

static int run_provision_scripts(const struct job *job, struct error *error)
{
    const char *folder = job->project.path;
    if (guest_steps_provision(&job->guest, job->plan, PROVISION_SYSTEM, folder, error) < 0)
        return -1;
    return guest_steps_provision(&job->guest, job->plan, PROVISION_USER, folder, error);
}

static int provision(const struct job *job, struct error *error)
{
    if (!job->plan->provision.count)
        return 0;
    const int64_t begun = clock_wall();
    if (run_provision_scripts(job, error) < 0) {
        refusals_mention(job->connections, begun, &job->task);
        return -1;
    }
    /* A script may have started podman again, with other settings. */
    return engine_storage_check_at_start(&job->guest, error);
}

int guest_setup_project(const struct job *job, const struct vm_facts *facts, struct error *error)
{
    if (provision(job, error) < 0)
        return -1;
    return facts->has_containers ? resume_containers(job, error) : 0;
}
