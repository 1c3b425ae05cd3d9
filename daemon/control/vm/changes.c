/* `changes`: diff, apply and undo, for a workspace or a run. */
#include "common/text.h"
#include "daemon/control/operations.h"
#include "daemon/control/request/planning.h"
#include "daemon/control/vm/records.h"
#include "daemon/review/recovery.h"
#include "daemon/review/review.h"
#include "daemon/review/subject.h"
#include "store/audit.h"
#include "store/news.h"
#include "store/runs.h"

/* The folder that has the tree and the baseline. `subject` gets what names it. Caller frees. */
static char *find_subject(const struct request *request, json_t *subject, struct error *error)
{
    if (json_at(request->message, "run")) {
        json_auto_t *record = records_find(request, json_text(request->message, "run"), error);
        if (!record)
            return NULL;
        /* It began with the workspace's files, so it would overwrite what the repo has since. */
        if (*json_text(record, "project.workspace")) {
            error_fail(error,
                       "that run was made in the workspace %s, and not on the project's files",
                       json_text(record, "project.workspace"));
            return NULL;
        }
        json_object_set(subject, "run", json_at(record, "id"));
        return runs_changes_folder(record, error);
    }
    if (!project_is_workspace(&request->project)) {
        error_record(error, ERROR_USAGE, "`changes` needs a `workspace` or a `run`");
        return NULL;
    }
    json_object_set_new(subject, "name", json_string(request->project.workspace));
    return project_file(&request->project, "");
}

static json_t *make_fields(const struct request *request, const char *folder)
{
    static const char *const passed[] = {"paths", "exact", "patch", "digest"};
    json_t *fields = subject_fields(request->plan, folder, &request->task);
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        if (json_at(request->message, passed[i]))
            json_object_set(fields, passed[i], json_at(request->message, passed[i]));
    return fields;
}

static int diff(struct request *request, const char *folder, struct error *error)
{
    task_report(&request->task, TASK_PROGRESS, "Comparing the files");
    json_auto_t *result = review_run("diff", make_fields(request, folder), &request->task, error);
    return result ? json_object_update(request->result, result) : -1;
}

static int change_repo(struct request *request, const char *action, const char *folder,
                       json_t *subject, struct error *error)
{
    const struct task task = task_uncancellable(&request->task);
    task_report(&task, TASK_PROGRESS, "Writing the files");
    json_auto_t *result = review_run(action, make_fields(request, folder), &task, error);
    if (!result) {
        /* yard-review rolls back by itself, unless it was killed. */
        review_recover(&request->project, &task);
        return -1;
    }
    news_tell(NEWS_CHANGES, &request->project);
    const bool is_undo = text_equal(action, "undo");
    const size_t count = json_array_size(json_at(result, is_undo ? "paths" : "changes"));
    json_object_set_new(subject, "files", json_integer((json_int_t)count));
    if (json_at(result, "digest"))
        json_object_set(subject, "digest", json_at(result, "digest"));
    if (count || is_undo)
        audit_record(&request->project, action, json_incref(subject));
    return json_object_update(request->result, result);
}

static int check_usage(const json_t *message, const char *action, struct error *error)
{
    const bool is_apply = text_equal(action, "apply");
    const bool is_undo = text_equal(action, "undo");
    if (!is_apply && !is_undo && !text_equal(action, "diff"))
        return error_set(error, ERROR_USAGE, "`changes` takes the action diff, apply or undo");
    if (is_undo && json_array_size(json_at(message, "paths")))
        return error_set(error, ERROR_USAGE, "undo takes back a whole apply, so it takes no paths");
    if (!json_at(message, "digest"))
        return 0;
    if (!is_apply)
        return error_set(error, ERROR_USAGE, "a digest is only for apply");
    if (!*json_text(message, "digest"))
        return error_set(error, ERROR_USAGE, "the digest is empty; give the one that diff showed");
    return 0;
}

int operation_changes(struct request *request, struct error *error)
{
    const char *action = json_text(request->message, "action");
    if (check_usage(request->message, action, error) < 0)
        return -1;
    if (request_locate(request, error) < 0)
        return -1;
    json_auto_t *subject = json_object();
    AUTO_FREE char *folder = find_subject(request, subject, error);
    if (!folder)
        return -1;
    if (planning_refresh(request, PLANNING_LENIENT, error) < 0)
        return -1;
    if (text_equal(action, "diff"))
        return diff(request, folder, error);
    return change_repo(request, action, folder, subject, error);
}
