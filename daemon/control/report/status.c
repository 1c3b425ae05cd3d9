/* The operations that say how VMs are doing. */
#include <sys/statvfs.h>

#include "backends/registry.h"
#include "common/os/clock.h"
#include "common/text.h"
#include "common/units.h"
#include "config/config.h"
#include "daemon/control/operations.h"
#include "daemon/control/report/summary.h"
#include "daemon/control/request/planning.h"
#include "daemon/egress/approvals.h"
#include "daemon/job/guest_steps.h"
#include "daemon/policy/gaps.h"
#include "daemon/repo/secrets.h"
#include "daemon/repo/warnings.h"
#include "daemon/secrets/terms.h"
#include "egress/supervisor/protocol.h"
#include "store/home.h"
#include "store/shared_files.h"

#define ROOM_WANTED (256 * MIB)

enum {
    STATUS_MS = 10000,
    LS_MS = 5000,
    FIREWALL_MS = 10000,
    SHORTAGES_MS = 2000,
    LATELY_MS = 600000,
    DAY_SECONDS = 86400,
    OLD_IMAGE_DAYS = 30
};

/* Gives a descriptor for add_shortages, or -1. The guest can answer while other work goes on. */
static int ask_for_shortages(const struct vm *vm)
{
    if (!vm)
        return -1;
    struct error ignored;
    const struct guest guest = vm_guest(vm, NULL, SHORTAGES_MS);
    return guest_call_begin(&guest, "scarcity", NULL, &ignored);
}

static void add_shortages(const struct vm *vm, int asked, struct text_list *warnings)
{
    struct statvfs room;
    if (statvfs(home_projects(), &room) == 0 && room.f_bavail * room.f_frsize < ROOM_WANTED)
        text_list_add(warnings, "the host's disk is nearly full, and writes in the VM fail when it "
                                "is; make room, then run `yard restart`");
    if (asked < 0)
        return;
    const struct guest guest = vm_guest(vm, NULL, SHORTAGES_MS);
    json_auto_t *answer = NULL;
    struct error ignored;
    guest_call_end(&guest, asked, &answer, &ignored);
    if (json_flag(answer, "disk_full"))
        text_list_add(warnings, "the VM's disk is full; run `podman system prune` in the box, or "
                                "raise `disk`");
    if (json_flag(answer, "killed"))
        text_list_add(warnings, "the VM ran out of memory lately, and its kernel ended a process; "
                                "raise `memory`");
}

static void put_warnings(const struct request *request, const struct text_list *warnings)
{
    json_object_set_new(request->result, "warnings", json_printable_list(warnings));
}

int operation_scarcity(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0)
        return -1;
    AUTO_CLOSE int asked = ask_for_shortages(request->vm);
    AUTO_TEXT_LIST struct text_list warnings = {0};
    add_shortages(request->vm, asked, &warnings);
    put_warnings(request, &warnings);
    return 0;
}

static void add_git_changes(const struct project *project, struct text_list *warnings)
{
    AUTO_TEXT_LIST struct text_list gained = {0};
    struct error error;
    if (warnings_git(project, &gained, &error) < 0)
        text_list_add_format(warnings, "the repository's git settings cannot be checked: %s",
                             error.message);
    for (size_t i = 0; i < gained.count; i++)
        text_list_add_format(warnings,
                             "the repository's git folder has gained something that makes git run "
                             "a program: %s; if it is yours, run `yard trust --git`",
                             gained.items[i]);
}

static void add_image_age(const struct image_summary *image, struct text_list *warnings)
{
    const int64_t days = (clock_wall() / 1000 - image->built) / DAY_SECONDS;
    if (!image->built || days < OLD_IMAGE_DAYS)
        return;
    const char *cure = image->origin == IMAGE_FETCHED ? "name a newer one under `images`"
                                                      : "run `yard image build`";
    text_list_add_format(
        warnings, "the VM's image is %jd days old; for security updates, %s, then `yard restart`",
        (intmax_t)days, cure);
}

static void add_lost_network(const struct vm_status *status, struct text_list *warnings)
{
    if (status->state != STATE_RUNNING || !registry_for_plan(status->facts->plan)->channel)
        return;
    if (status->egress.state == EGRESS_DOWN)
        text_list_add_format(warnings,
                             "the VM has no network until yardd has started its egress process "
                             "again, which it keeps trying: %s",
                             status->egress.reason);
    else if (status->egress.state != EGRESS_UP)
        text_list_add(warnings, "the VM has no network until it has answered its egress process");
}

static bool was_lately(int64_t time)
{
    return time && clock_now() - time < LATELY_MS;
}

static void add_network_limits(const struct egress_status *egress, struct text_list *warnings)
{
    if (was_lately(egress->at_connection_limit))
        text_list_add_format(
            warnings,
            "the VM has lately reached its limit of open connections (%d, or what "
            "`ulimit -Hn` leaves), and new ones had to wait; `yard net` shows which",
            EGRESS_CONNECTION_LIMIT);
    if (was_lately(egress->at_lookup_limit))
        text_list_add_format(warnings,
                             "the VM has lately reached its limit of open look-ups (%d), and new "
                             "ones had to wait; the host's resolver may be slow or away",
                             EGRESS_LOOKUP_LIMIT);
}

static void add_waiting(const struct project *project, struct text_list *warnings)
{
    json_auto_t *approvals = approvals_list();
    size_t index;
    json_t *approval;
    json_array_foreach (approvals, index, approval)
        if (text_equal(json_text(approval, "project.id"), project->id))
            text_list_add_format(warnings, "a connection to %s waits for `yard approve %s`",
                                 json_text(approval, "host"), json_text(approval, "id"));
}

static void add_unread_secrets(const struct vm_status *status, struct text_list *warnings)
{
    struct error error;
    if (status->facts && status->plan &&
        terms_read_secrets(status->plan, VALUES_AT_HAND, &error) < 0)
        text_list_add_format(warnings, "%s; %s", error.message, error.hint);
}

/* The gaps say more than the notice of a restart does, so that is for the other settings. */
static void add_unapplied(const struct vm_status *status, const struct gap_list *gaps,
                          struct text_list *warnings)
{
    bool restart_is_named = false;
    for (size_t i = 0; i < gaps->count; i++) {
        AUTO_FREE char *text = gap_text(&gaps->items[i]);
        text_list_add(warnings, text);
        restart_is_named |= gaps->items[i].needs_restart;
    }
    AUTO_FREE char *notice = planning_restart_notice(status);
    if (notice && !restart_is_named)
        text_list_add(warnings, notice);
}

static int report_status(struct request *request, struct summary *summary, struct error *error)
{
    AUTO_TRUST struct trust trust = {0};
    if (request_locate(request, error) < 0)
        return -1;
    if (trust_read(&request->project, &request->task, &trust, error) < 0)
        return -1;
    summary_begin(summary, &request->project, request->vm, STATUS_MS);
    AUTO_CLOSE int asked = ask_for_shortages(request->vm);
    struct error ignored;
    AUTO_PLAN struct plan *plan =
        config_plan(&request->project, &trust.held, &request->task, &ignored);
    AUTO_GAPS struct gap_list gaps = {0};
    gaps_of_vm(&summary->status, plan, &trust, &gaps);
    json_object_set_new(request->result, "not_in_force", gap_list_to_json(&gaps));
    summary_finish(summary, plan, request->result);
    json_object_set_new(request->result, "config_pending",
                        json_boolean(trust_config_differs(&trust) && !trust.harmless));

    AUTO_TEXT_LIST struct text_list warnings = {0};
    AUTO_FREE char *pending = planning_pending_notice(&trust);
    if (pending)
        text_list_add(&warnings, pending);
    add_unapplied(&summary->status, &gaps, &warnings);
    if (request->vm)
        add_git_changes(&request->project, &warnings);
    add_lost_network(&summary->status, &warnings);
    add_network_limits(&summary->status.egress, &warnings);
    add_waiting(&request->project, &warnings);
    add_unread_secrets(&summary->status, &warnings);
    add_shortages(request->vm, asked, &warnings);
    const struct vm_facts *facts = summary->status.facts;
    if (facts) {
        shared_files_warn_all(&request->project, &facts->plan->shares, &warnings);
        text_list_add_json(&warnings, json_at(request->result, "notices"));
        add_image_age(&facts->image, &warnings);
    }
    put_warnings(request, &warnings);
    return 0;
}

int operation_status(struct request *request, struct error *error)
{
    AUTO_SUMMARY struct summary summary = {0};
    return report_status(request, &summary, error);
}

/* A run goes on when its project is removed, and a trial VM may have none. */
static void add_throwaway(void *context, const struct project *project, struct vm *vm)
{
    const json_t *result = context;
    json_t *list = json_at(result, "other_runs"), *entry;
    size_t index;
    json_array_foreach (json_at(result, "projects"), index, entry)
        if (text_equal(json_text(entry, "project.path"), project->path) &&
            text_equal(json_text(entry, "project.workspace"), project->workspace))
            list = json_at(entry, "runs");
    json_array_append_new(list, summary_of_throwaway(project, vm));
}

int operation_ls(struct request *request, struct error *error)
{
    (void)error;
    AUTO_PROJECTS struct project_list projects = project_list();
    AUTO_FREE struct summary *summaries = memory_new((projects.count + 1) * sizeof(*summaries));
    /* All are asked first, so that the waits for those that are stuck do not add up. */
    for (size_t i = 0; i < projects.count; i++) {
        summary_begin(&summaries[i], &projects.items[i], vm_acquire(&projects.items[i]), LS_MS);
        summary_ask_for_containers(&summaries[i]);
    }
    json_t *entries = json_array();
    for (size_t i = 0; i < projects.count; i++) {
        json_t *entry = json_object();
        summary_finish(&summaries[i], NULL, entry);
        summary_add_containers(&summaries[i], entry);
        json_object_set_new(entry, "runs", json_array());
        json_array_append_new(entries, entry);
        summary_free(&summaries[i]);
        vm_release_at(&summaries[i].vm);
    }
    json_object_set_new(request->result, "projects", entries);
    json_object_set_new(request->result, "other_runs", json_array());
    vm_each_throwaway(add_throwaway, request->result);
    return 0;
}

static bool has_firewall_as_loaded(const struct vm *vm, const struct vm_status *status)
{
    const struct guest guest = vm_guest(vm, NULL, FIREWALL_MS);
    json_auto_t *answer = NULL;
    struct error ignored;
    guest_call(&guest, "firewall", NULL, &answer, &ignored);
    return answer && text_equal(json_text(answer, "loaded"), status->firewall);
}

/* What `yard verify` needs beyond `status`. */
int operation_posture(struct request *request, struct error *error)
{
    AUTO_SUMMARY struct summary summary = {0};
    const struct vm_status *status = &summary.status;
    if (report_status(request, &summary, error) < 0)
        return -1;
    if (request_require(request, CAPABILITY_AGENT, "`yard verify`", error) < 0)
        return -1;
    if (status->state != STATE_RUNNING) {
        error_fail(error, "the VM is %s, and only a running one can be checked",
                   vm_state_name(status->state));
        return error_hint(error, "run `yard up`");
    }
    const struct plan *plan = status->facts->plan;
    if (shared_files_check_folders(&request->project, &plan->shares, error) < 0)
        return -1;
    const struct guest guest = vm_guest(request->vm, &request->task, FIREWALL_MS);
    bool is_filtered = false;
    if (guest_steps_ask_feature(&guest, CHANNEL_REPLAY, &is_filtered, error) < 0)
        return -1;
    AUTO_FREE char *private_file = project_file(&request->project, "yard.log");
    AUTO_TEXT_LIST struct text_list secrets = {0};
    secrets_find(plan_host_folder(plan), &plan->hide, &secrets);
    json_t *result = request->result;
    json_object_set_new(result, "firewall_loaded",
                        json_boolean(has_firewall_as_loaded(request->vm, status)));
    json_object_set_new(result, "private_file", json_string(private_file));
    json_object_set_new(result, "filtered", json_boolean(is_filtered));
    /* The start makes the guest's socket, but the live plan decides whether the host answers. */
    const bool has_agent =
        plan->forward_ssh_agent || (status->plan && status->plan->forward_ssh_agent);
    json_object_set_new(result, "forward_agent", json_boolean(has_agent));
    return json_object_set_new(result, "secrets", json_printable_list(&secrets));
}
