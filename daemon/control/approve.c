/* Operations by which the user says what a project is, and what it may do. */
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "config/diff.h"
#include "config/shares.h"
#include "daemon/control/operations.h"
#include "daemon/repo/starter.h"
#include "daemon/repo/warnings.h"
#include "store/audit.h"

static int approve(struct request *request, struct trust *trust, struct error *error)
{
    if (request_register(request, error) < 0 ||
        trust_accept(&request->project, trust, true, &request->task, error) < 0 ||
        request_apply(request, trust, error) < 0)
        return -1;
    /* The host's side of the wall has changed already. A guest that fails here catches up at `up`.
     */
    struct error ignored;
    vm_pursue(request->vm, VM_SYNC, NULL, &ignored);
    return 0;
}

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

int operation_trust(struct request *request, struct error *error)
{
    AUTO_TRUST struct trust trust = {0};
    if (request_locate(request, error) < 0)
        return -1;
    if (json_flag(request->message, "git")) {
        if (request_register(request, error) < 0)
            return -1;
        json_object_set_new(request->result, "accepted", warnings_git(&request->project));
        audit_record(&request->project, "trust-git", json_incref(request->result));
        warnings_accept_git(&request->project, true);
        return 0;
    }
    if (trust_read(&request->project, &request->task, &trust, error) < 0)
        return -1;
    if (trust.proposal_broken) {
        *error = trust.proposal_error;
        return -1;
    }
    /* A copy that was taken unasked has never been read, so it is shown whole. */
    const bool unapproved = trust.held.text && !trust.held.approved;
    const struct digest_text digest = trust_digest(&trust);
    json_decref(request->result);
    request->result =
        json_pack("{sb sb sb ss so so so}", "pending", trust_is_pending(&trust), "harmless",
                  trust.harmless && !trust.proposed.git_folder, "unapproved", unapproved, "digest",
                  digest.text, "path", json_printable(trust.proposal_path), "diff",
                  diff_of(&trust, unapproved), "widens",
                  trust.widenings ? json_incref(trust.widenings) : json_array());
    const char *approved = json_text(request->message, "approve");
    if (!*approved)
        return 0;
    if (!text_equal(approved, digest.text))
        return error_set(error, ERROR_UNTRUSTED, "%s changed while you were reading it",
                         trust.proposal_path);
    if (approve(request, &trust, error) < 0)
        return -1;
    if (!json_flag(request->message, "quiet"))
        request_mention_restart(request);
    return 0;
}

/* Makes `project` the one for exactly this folder, whether or not another contains it. */
static int choose_folder(struct request *request, struct error *error)
{
    AUTO_FREE char *folder = request_folder(request, error);
    if (!folder || shares_check(folder, &request->task, error) < 0)
        return -1;
    struct error ignored;
    if (project_locate(folder, &request->task, &request->project, &ignored) < 0 ||
        !text_equal(request->project.path, folder)) {
        request->project = (struct project){0};
        text_store(request->project.path, sizeof(request->project.path), folder);
    }
    return 0;
}

int operation_init(struct request *request, struct error *error)
{
    AUTO_TRUST struct trust before = {0};
    AUTO_TRUST struct trust after = {0};
    if (choose_folder(request, error) < 0 ||
        trust_read(&request->project, &request->task, &before, error) < 0)
        return -1;
    const bool writes = !file_exists(before.proposal_path);
    json_object_set_new(request->result, "path", json_string(before.proposal_path));
    json_object_set_new(request->result, "written", json_boolean(writes));
    if ((writes && starter_write(request->project.path, error) < 0) ||
        request_register(request, error) < 0)
        return -1;
    if (!writes || trust_read(&request->project, &request->task, &after, error) < 0)
        return writes ? -1 : 0;
    /* The file is judged like any other: a running guest could have changed it already. */
    if (after.harmless &&
        (trust_accept(&request->project, &after, false, &request->task, error) < 0 ||
         request_apply(request, &after, error) < 0))
        return -1;
    return json_object_set_new(request->result, "trusted", json_boolean(after.harmless));
}

int operation_adopt(struct request *request, struct error *error)
{
    if (choose_folder(request, error) < 0)
        return -1;
    const struct project here = request->project;
    if (*here.id) {
        error_fail(error, "%s already has a project, %s", here.path, here.id);
        return error_hint(error, "if its data is not needed, remove it with `yard rm`");
    }
    if (!*json_text(request->message, "id"))
        return error_set(error, ERROR_USAGE, "the id of the project to adopt is missing");
    if (request_locate(request, error) < 0)
        return -1;
    if (file_exists(request->project.path))
        return error_fail(error, "that project's folder, %s, still exists", request->project.path);
    if (vm_pursue(request->vm, VM_STOP, &request->task, error) < 0 ||
        project_move(&request->project, here.path, error) < 0)
        return -1;
    audit_record(&request->project, "adopt", NULL);
    return json_object_set_new(request->result, "project", project_describe(&request->project));
}
