/* Operations that only look. */
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/system.h"
#include "common/protocol/control.h"
#include "common/text.h"
#include "common/units.h"
#include "config.h"
#include "config/plan.h"
#include "daemon/control/operations.h"
#include "daemon/repo/warnings.h"
#include "store/data_disk.h"
#include "store/grants.h"
#include "store/home.h"
#include "store/owner.h"

enum {
    PING_MS = 10000,
    SCARCITY_MS = 2000,
    DAY_SECONDS = 86400,
    OLD_IMAGE_DAYS = 30
};

static void copy_member(json_t *to, const char *key, const json_t *from, const char *path)
{
    json_t *value = json_at(from, path);
    json_object_set(to, key, value ? value : json_null());
}

/* {memory, disk, confinement}, as far as the host can see them. */
static json_t *measure(const struct project *project, const struct backend *backend,
                       const json_t *owner, const json_t *facts)
{
    if (!backend_can(backend, BACKEND_AGENT))
        return json_pack("{sI sI}", "memory",
                         (json_int_t)system_process_memory((pid_t)json_count(facts, "access.pid")),
                         "disk", (json_int_t)file_usage(json_text(owner, "folder")));
    AUTO_FREE char *folder = job_machine_folder(project);
    AUTO_FREE char *disks = data_disk_folder(project);
    json_t *seen = backend->inspect(folder);
    json_object_set_new(seen, "disk", json_integer((json_int_t)file_usage(disks)));
    return seen;
}

/* Gives a descriptor for add_scarcities, or -1. The guest can answer while other work goes on. */
static int ask_scarcities(struct vm *vm)
{
    if (!vm)
        return -1;
    struct error ignored;
    const struct guest guest = vm_guest(vm, NULL, SCARCITY_MS);
    return guest_call_begin(&guest, "scarcity", NULL, &ignored);
}

/*
 * `vm` is NULL for a project with no record. `plan`, which may be NULL, names the backend of one
 * with no VM. "running" stands only if podman answers now. That takes longest, so it is asked
 * first; `scarcities`, unless NULL, then gets the result of ask_scarcities.
 */
static json_t *summarise(const struct project *project, struct vm *vm, const json_t *plan,
                         int *scarcities)
{
    json_auto_t *known =
        vm ? vm_describe(vm)
           : json_pack("{ss ss s[]}", "state", "absent", "reason", "`yard up` creates it", "ports");
    const bool running = vm && text_equal(json_text(known, "state"), "running");
    const struct guest guest = running ? vm_guest(vm, NULL, PING_MS) : (struct guest){0};
    struct error silence;
    error_fail(&silence, "podman does not answer");
    AUTO_CLOSE int ping =
        running ? guest_engine_begin(&guest, "GET", "/_ping", NULL, &silence) : -1;
    if (scarcities)
        *scarcities = ask_scarcities(vm);

    json_auto_t *owner = NULL;
    const struct backend *backend;
    struct error error;
    owner_read(project, &backend, &owner, &error);
    backend = backend ? backend : backend_of(plan ? plan : known);
    AUTO_FREE char *socket = vm ? project_socket(project) : NULL;
    json_auto_t *seen = measure(project, backend, owner, json_at(known, "facts"));
    json_t *summary =
        json_pack("{so ss so ss? sb sO sO}", "project", project_describe(project), "backend",
                  backend->name, "capabilities", backend_list_capabilities(backend), "socket",
                  socket, "folder_missing", !file_exists(project->path), "memory_used",
                  json_at(seen, "memory"), "disk_used", json_at(seen, "disk"));
    static const char *const members[][2] = {
        {"state", "state"},
        {"reason", "reason"},
        {"ports", "ports"},
        {"accel", "facts.accel"},
        {"accel_reason", "facts.accel_reason"},
        {"start", "facts.start"},
        {"started", "facts.started"},
        {"isolation", "facts.isolation"},
        {"cpus", "facts.plan.cpus"},
        {"memory", "facts.plan.memory"},
        {"disk", "facts.plan.disk"},
        {"shares", "facts.plan.shares"},
        {"network_mode", "network_mode"},
        {"limits", "facts.plan.limits"},
        {"image", "facts.image"},
    };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        copy_member(summary, members[i][0], known, members[i][1]);
    copy_member(summary, "confinement", seen, "confinement");

    if (running && guest_engine_end(&guest, ping, NULL, &silence) != 200) {
        json_object_set_new(summary, "state", json_string("unresponsive"));
        json_object_set_new(summary, "reason",
                            json_sprintf("%s; `yard up` mends it", silence.message));
    }
    return summary;
}

static void add_scarcities(const struct request *request, int asked, json_t *warnings)
{
    struct statvfs room;
    if (statvfs(home_projects(), &room) == 0 && room.f_bavail * room.f_frsize < 256 * MIB)
        json_array_append_new(warnings,
                              json_string("the host's disk is nearly full, and writes in the VM "
                                          "fail when it is; make room, then run `yard restart`"));
    struct error ignored;
    json_auto_t *guest_view = NULL;
    if (asked >= 0) {
        const struct guest guest = vm_guest(request->vm, NULL, SCARCITY_MS);
        guest_call_end(&guest, asked, &guest_view, &ignored);
    }
    if (json_flag(guest_view, "disk_full"))
        json_array_append_new(
            warnings,
            json_string(
                "the VM's disk is full; run `podman system prune` in the box, or raise `disk`"));
    if (json_flag(guest_view, "killed"))
        json_array_append_new(
            warnings,
            json_string(
                "the VM ran out of memory lately, and its kernel ended a process; raise `memory`"));
}

int operation_scarcity(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0)
        return -1;
    AUTO_CLOSE int asked = ask_scarcities(request->vm);
    json_object_set_new(request->result, "warnings", json_array());
    add_scarcities(request, asked, json_at(request->result, "warnings"));
    return 0;
}

static void add_image_age(const json_t *image, json_t *warnings)
{
    const int64_t built = (int64_t)json_count(image, "built"),
                  days = (clock_wall() / 1000 - built) / DAY_SECONDS;
    if (built && days >= OLD_IMAGE_DAYS)
        json_array_append_new(
            warnings,
            json_sprintf(
                "the VM's image is %jd days old; for security updates, %s, then `yard restart`",
                (intmax_t)days,
                text_equal(json_text(image, "source"), "fetched")
                    ? "name a newer one under `images`"
                    : "run `yard image build`"));
}

static json_t *gather_warnings(const struct request *request, const struct trust *trust, int asked)
{
    json_t *warnings = json_array();
    AUTO_FREE char *pending = request_pending_notice(trust);
    if (pending)
        json_array_append_new(warnings, json_printable(pending));
    json_auto_t *gained = request->vm ? warnings_git(&request->project) : NULL;
    for (size_t i = 0; i < json_array_size(gained); i++)
        json_array_append_new(
            warnings, json_sprintf("the repository's git folder has gained something that makes "
                                   "git run a program: %s; if it is yours, run `yard trust --git`",
                                   json_text_item(gained, i)));
    add_scarcities(request, asked, warnings);
    add_image_age(json_at(request->result, "image"), warnings);
    return warnings;
}

int operation_status(struct request *request, struct error *error)
{
    AUTO_TRUST struct trust trust = {0};
    if (request_locate(request, error) < 0 ||
        trust_read(&request->project, &request->task, &trust, error) < 0)
        return -1;
    AUTO_CLOSE int asked = -1;
    json_decref(request->result);
    const struct backend *owner;
    struct error ignored;
    owner_read(&request->project, &owner, NULL, &ignored);
    json_auto_t *plan =
        owner ? NULL : plan_make(&request->project, &trust.held, &request->task, &ignored);
    request->result = summarise(&request->project, request->vm, plan, &asked);
    json_object_set_new(request->result, "config_pending",
                        json_boolean(trust_config_differs(&trust) && !trust.harmless));
    return json_object_set_new(request->result, "warnings",
                               gather_warnings(request, &trust, asked));
}

int operation_ls(struct request *request, struct error *error)
{
    (void)error;
    json_auto_t *projects = project_list();
    json_t *summaries = json_array();
    for (size_t i = 0; i < json_array_size(projects); i++) {
        struct project project;
        project_from_json(json_array_get(projects, i), &project);
        AUTO_VM struct vm *vm = vm_acquire(&project);
        json_array_append_new(summaries, summarise(&project, vm, NULL, NULL));
    }
    return json_object_set_new(request->result, "projects", summaries);
}

int operation_plan(struct request *request, struct error *error)
{
    static const char *const keys[] = {
        "project",   "backend",  "accel",   "cpus",           "memory", "disk", "shares", "ports",
        "isolation", "packages", "passEnv", "registryLogins", "ssh",    "idle", "box",    "limits"};
    if (request_locate(request, error) < 0 || request_plan(request, REQUEST_DRY, error) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        copy_member(request->result, keys[i], request->plan, keys[i]);
    copy_member(request->result, "guestOnly", request->plan, "share.guestOnly");
    json_t *grants = request->vm ? grants_read(&request->project, error) : json_array();
    json_t *network = json_pack("{sO sO sO so}", "mode", json_at(request->plan, "network.reach"),
                                "allow", json_at(request->plan, "network.allow"), "hostPorts",
                                json_at(request->plan, "network.hostPorts"), "grants", grants);
    return json_object_set_new(request->result, "network", network);
}

/* What `yard verify` needs beyond `status`: the firewall as the guest has it now, and likely
 * secrets. */
int operation_posture(struct request *request, struct error *error)
{
    if (operation_status(request, error) < 0 ||
        backend_require(request_backend(request), BACKEND_AGENT, "`yard verify`", error) < 0)
        return -1;
    if (!text_equal(json_text(request->result, "state"), "running")) {
        error_fail(error, "the VM is %s, and only a running one can be checked",
                   json_text(request->result, "state"));
        return error_hint(error, "run `yard up`");
    }
    const struct guest guest = vm_guest(request->vm, NULL, PING_MS);
    json_auto_t *known = vm_describe(request->vm);
    json_auto_t *firewall = NULL;
    guest_call(&guest, "firewall", NULL, &firewall, error);
    json_object_set_new(
        request->result, "firewall_loaded",
        json_boolean(json_equal(json_at(firewall, "loaded"), json_at(known, "firewall"))));
    AUTO_FREE char *private_file = project_file(&request->project, "yard.log");
    json_object_set_new(request->result, "private_file", json_string(private_file));
    copy_member(request->result, "forward_agent", known, "facts.plan.ssh.forwardAgent");
    return json_object_set_new(request->result, "secrets", warnings_secrets(&request->project));
}

int operation_locate(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0)
        return -1;
    AUTO_FREE char *folder = request->vm ? project_file(&request->project, "") : NULL;
    json_auto_t *known = request->vm ? vm_describe(request->vm) : NULL;
    json_object_set_new(request->result, "project", project_describe(&request->project));
    json_object_set_new(request->result, "ports",
                        known ? json_incref(json_at(known, "ports")) : json_array());
    json_object_set_new(request->result, "own_forwarding",
                        json_boolean(backend_can(request_backend(request), BACKEND_AGENT)));
    return json_object_set_new(request->result, "folder",
                               folder ? json_string(folder) : json_null());
}

int operation_daemon(struct request *request, struct error *error)
{
    (void)error;
    json_decref(request->result);
    request->result = json_pack("{si ss si ss}", "pid", getpid(), "version", PACKAGE_VERSION,
                                "protocol", CONTROL_VERSION, "state_folder", home_places()->state);
    return 0;
}
