/* `yard workspace new`, `ls` and `rm`. */
#include "daemon/control/vm/workspaces.h"

#include <fcntl.h>

#include "common/os/system.h"
#include "common/text.h"
#include "daemon/control/operations.h"
#include "daemon/control/request/answer.h"
#include "daemon/control/request/planning.h"
#include "daemon/control/request/scope.h"
#include "daemon/review/review.h"
#include "daemon/review/subject.h"
#include "store/audit.h"
#include "store/data_disk.h"
#include "store/snapshots.h"
#include "store/workspace_record.h"
#include "store/workspaces.h"

static json_t *describe(const struct project *workspace)
{
    AUTO_VM struct vm *vm = vm_acquire(workspace);
    AUTO_STATUS struct vm_status status = {0};
    vm_read_status(vm, &status);
    json_auto_t *record = NULL;
    struct error ignored;
    workspace_record_read(workspace->id, &record, &ignored);
    return json_pack("{ss ss ss ss sO? so}", "name", workspace->workspace, "id", workspace->id,
                     "state", vm_state_name(status.state), "created", json_text(record, "created"),
                     "from", json_at(record, "from"), "ports",
                     port_statuses_to_json(&status.ports));
}

static int list(struct request *request, struct error *error)
{
    (void)error;
    AUTO_PROJECTS struct project_list workspaces = workspaces_list(&request->project);
    json_t *entries = json_array();
    for (size_t i = 0; i < workspaces.count; i++)
        json_array_append_new(entries, describe(&workspaces.items[i]));
    return json_object_set_new(request->result, "workspaces", entries);
}

/* `folder` has the workspace's records. */
static json_t *review(const struct request *request, const char *action, const char *folder,
                      struct error *error)
{
    json_t *fields = subject_fields(request->plan, folder, &request->task);
    return review_run(action, fields, &request->task, error);
}

static int fill_draft(const struct request *request, const struct workspace_draft *draft,
                      const char *from, struct error *error)
{
    AUTO_FREE char *snapshot = *from ? snapshots_find(&request->project, from, error) : NULL;
    if (*from && !snapshot)
        return -1;
    task_report(&request->task, TASK_STEP, "Copying the project's files");
    json_auto_t *copied = review(request, "copy", draft->folder, error);
    if (!copied)
        return -1;
    task_report(&request->task, TASK_TRACE, "host: copying the files");
    if (!snapshot)
        return 0;
    task_report(&request->task, TASK_STEP, "Copying the snapshot %s", from);
    return data_disk_copy(snapshot, draft->folder, &request->task, error);
}

/* One that does not start stays, since its logs say why, and the cause is seldom its own. */
static int start(const struct request *request, const struct project *workspace,
                 struct error *error)
{
    AUTO_REQUEST struct request its_own = request_about(request, workspace);
    its_own.has_read_secrets = request->has_read_secrets;
    if (power_up(&its_own, error) == 0)
        return json_object_set_new(request->result, "workspace", describe(workspace));
    task_report(&request->task, TASK_NOTICE,
                "the workspace was made; `yard -w %s up` tries to start it again",
                workspace->workspace);
    return -1;
}

/* A file that a power cut emptied would look like a change. The user need not wait for this. */
static void sync_copy(const struct project *workspace)
{
    AUTO_FREE char *tree = project_file(workspace, WORKSPACE_TREE);
    AUTO_CLOSE int fd = open(tree, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        system_sync_file_system(fd);
}

static int create(struct request *request, struct error *error)
{
    const char *name = json_text(request->message, "name");
    const char *from = json_text(request->message, "from");
    if (planning_refresh(request, 0, error) < 0)
        return -1;
    if (request_require(request, CAPABILITY_AGENT, "a workspace", error) < 0)
        return -1;
    if (planning_read_secrets(request, error) < 0)
        return -1;
    AUTO_WORKSPACE_DRAFT struct workspace_draft draft = {0};
    if (workspaces_begin(&request->project, name, from, &draft, error) < 0)
        return -1;
    if (fill_draft(request, &draft, from, error) < 0)
        return -1;
    if (workspaces_commit(&draft, error) < 0)
        return -1;
    audit_record(&draft.workspace, "workspace-new",
                 json_pack("{ss*}", "snapshot", *from ? from : NULL));
    if (start(request, &draft.workspace, error) < 0)
        return -1;
    server_answer(request);
    sync_copy(&draft.workspace);
    return 0;
}

static int check_nothing_is_lost(struct request *request, struct error *error)
{
    const char *name = request->project.workspace;
    AUTO_FREE char *folder = project_file(&request->project, "");
    json_auto_t *diff = NULL;
    if (planning_refresh(request, PLANNING_LENIENT, error) == 0)
        diff = review(request, "diff", folder, error);
    if (!diff) {
        error_wrap(error, "cannot tell whether the workspace %s has unapplied changes", name);
        return error_hint(error, "`yard workspace rm --force %s` removes it all the same", name);
    }
    const size_t count = json_array_size(json_at(diff, "changes"));
    if (count) {
        error_fail(error, "the workspace %s has %zu unapplied change%s", name, count,
                   count == 1 ? "" : "s");
        return error_hint(error,
                          "see them with `yard workspace diff %s`, or drop them with `yard "
                          "workspace rm --force %s`",
                          name, name);
    }
    if (!json_flag(diff, "unfetched_commits"))
        return 0;
    error_fail(error, "the workspace %s has commits that the repo lacks", name);
    return error_hint(error,
                      "take them with `git fetch yard::%s`, or drop them with `yard workspace rm "
                      "--force %s`",
                      name, name);
}

struct run_search {
    const struct project *workspace;
    bool has_found;
};

static void note_run(void *context, const struct project *run, struct vm *vm)
{
    (void)vm;
    struct run_search *search = context;
    search->has_found |= text_equal(run->parent, search->workspace->parent) &&
                         text_equal(run->workspace, search->workspace->workspace);
}

static int check_unused(const struct request *request, struct error *error)
{
    struct run_search search = {.workspace = &request->project};
    vm_each_throwaway(note_run, &search);
    const enum vm_state state = vm_read_state(request->vm);
    if (!search.has_found && state != STATE_STARTING && state != STATE_RUNNING)
        return 0;
    error_fail(error, "the workspace %s is still in use", request->project.workspace);
    return error_hint(error, "end the command or run that uses it, and try again");
}

/* A running VM could write between the look and the removal, so the look that counts comes last. */
static int check_workspace(struct request *request, struct error *error)
{
    AUTO_REQUEST struct request early = request_about(request, &request->project);
    if (vm_read_state(request->vm) == STATE_RUNNING && check_nothing_is_lost(&early, error) < 0)
        return -1;
    if (vm_pursue(request->vm, VM_STOP, &request->task, error) < 0)
        return -1;
    if (check_unused(request, error) < 0)
        return -1;
    if (check_nothing_is_lost(request, error) < 0)
        return -1;
    return check_unused(request, error);
}

int workspaces_check_removal(struct request *request, struct error *error)
{
    if (project_is_workspace(&request->project))
        return json_flag(request->message, "force") ? 0 : check_workspace(request, error);
    AUTO_PROJECTS struct project_list workspaces = workspaces_list(&request->project);
    if (!workspaces.count)
        return 0;
    error_fail(error, "%s still has the workspace %s%s", request->project.path,
               workspaces.items[0].workspace, workspaces.count > 1 ? ", and others" : "");
    return error_hint(error, "remove each first, with `yard workspace rm NAME`, or with `yard rm "
                             "--force ID` if the folder is gone");
}

static int remove_one(struct request *request, struct error *error)
{
    const char *name = json_text(request->message, "name");
    const bool forced = json_flag(request->message, "force");
    if (forced && !request->scope->may[PERMISSION_DATA])
        return error_set(error, ERROR_FORBIDDEN,
                         "`force` needs the permission data, which this socket was not given");
    struct project workspace;
    if (workspaces_find(&request->project, name, &workspace, error) < 0)
        return -1;
    AUTO_REQUEST struct request its_own = request_about(request, &workspace);
    if (!forced && check_workspace(&its_own, error) < 0)
        return -1;
    return vm_pursue(its_own.vm, VM_REMOVE, &request->task, error);
}

int operation_workspace(struct request *request, struct error *error)
{
    static const struct {
        const char *name;
        operation *perform;
    } actions[] = {{"ls", list}, {"new", create}, {"rm", remove_one}};
    const char *action =
        json_at(request->message, "action") ? json_text(request->message, "action") : "ls";
    if (request_locate_owner(request, error) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (text_equal(action, actions[i].name))
            return actions[i].perform(request, error);
    return error_set(error, ERROR_USAGE, "`workspace` takes the action new, ls or rm");
}
