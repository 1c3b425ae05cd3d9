/* Operations by which the user says what a project is, and what it may do. */
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "config/diff.h"
#include "daemon/control/operations.h"
#include "daemon/control/policy/protections.h"
#include "daemon/control/request/planning.h"
#include "daemon/repo/warnings.h"
#include "store/audit.h"
#include "store/workspaces.h"

static json_t *diff_of(const struct trust *trust, bool whole)
{
    json_t *diff = diff_lines(whole ? NULL : trust->held.text, trust->proposed.text);
    if (trust->proposed.template && !text_equal(trust->held.template, trust->proposed.template)) {
        json_auto_t *more = diff_lines(trust->held.template, trust->proposed.template);
        json_array_append_new(diff, json_string("@ the file that lima.template names:"));
        json_array_extend(diff, more);
    }
    return diff;
}

static int trust_git(struct request *request, struct error *error)
{
    AUTO_TEXT_LIST struct text_list gained = {0};
    if (request_register(request, error) < 0)
        return -1;
    if (warnings_git(&request->project, &gained, error) < 0)
        return -1;
    if (warnings_accept_git(&request->project, true, error) < 0)
        return -1;
    audit_record(&request->project, "trust-git",
                 json_pack("{so}", "accepted", text_list_to_json(&gained)));
    return json_object_set_new(request->result, "accepted", text_list_to_json(&gained));
}

static void show_proposal(const struct trust *trust, json_t *result)
{
    /* A copy that was taken unasked has never been read, so it is shown whole. */
    const bool unapproved = trust->held.text && !trust->held.approved;
    const bool harmless = trust->harmless && !trust->proposed.git_folder;
    json_object_set_new(result, "pending", json_boolean(trust_is_pending(trust)));
    json_object_set_new(result, "harmless", json_boolean(harmless));
    json_object_set_new(result, "unapproved", json_boolean(unapproved));
    json_object_set_new(result, "digest", json_string(trust_digest(trust).text));
    json_object_set_new(result, "path", json_printable(trust->proposal_path));
    json_object_set_new(result, "diff", diff_of(trust, unapproved));
    json_object_set_new(result, "widens", text_list_to_json(&trust->widenings));
}

int operation_trust(struct request *request, struct error *error)
{
    if (request_locate_owner(request, error) < 0)
        return -1;
    if (json_flag(request->message, "git"))
        return trust_git(request, error);
    AUTO_TRUST struct trust trust = {0};
    if (trust_read(&request->project, &request->task, &trust, error) < 0)
        return -1;
    if (trust.proposal_broken) {
        *error = trust.proposal_error;
        return -1;
    }
    show_proposal(&trust, request->result);
    const char *approved = json_text(request->message, "approve");
    if (!*approved)
        return 0;
    if (!text_equal(approved, trust_digest(&trust).text))
        return error_set(error, ERROR_UNTRUSTED, "%s changed while you were reading it",
                         trust.proposal_path);
    if (planning_approve(request, approved, error) < 0)
        return -1;
    if (json_flag(request->message, "quiet"))
        return 0;
    struct error lack;
    if (planning_require_secrets(request, &lack) < 0)
        task_report(&request->task, TASK_NOTICE, "%s; %s", lack.message, lack.hint);
    planning_mention_notices(request);
    planning_mention_restart(request);
    return protections_check(request, error);
}

int operation_adopt(struct request *request, struct error *error)
{
    if (request_choose_folder(request, error) < 0)
        return -1;
    const struct project here = request->project;
    if (*here.id) {
        error_fail(error, "%s already has a project, %s", here.path, here.id);
        return error_hint(error, "if its data is not needed, remove it with `yard rm`");
    }
    if (!*json_text(request->message, "id"))
        return error_set(error, ERROR_USAGE, "the id of the project to adopt is missing");
    if (request_locate_owner(request, error) < 0)
        return -1;
    if (file_exists(request->project.path))
        return error_fail(error,
                          "that project's folder, %s, still exists; `yard adopt` is only for a "
                          "project that has moved",
                          request->project.path);
    if (vm_pursue(request->vm, VM_STOP, &request->task, error) < 0)
        return -1;
    AUTO_PROJECTS struct project_list workspaces = workspaces_list(&request->project);
    for (size_t i = 0; i < workspaces.count; i++) {
        AUTO_VM struct vm *vm = vm_acquire(&workspaces.items[i]);
        if (vm_pursue(vm, VM_STOP, &request->task, error) < 0)
            return -1;
    }
    if (project_move(&request->project, here.path, error) < 0)
        return -1;
    audit_record(&request->project, "adopt", NULL);
    return json_object_set_new(request->result, "project", project_describe(&request->project));
}
