#include "daemon/control/policy/protections.h"

#include "common/buffer.h"
#include "config/config.h"
#include "daemon/control/operations.h"
#include "daemon/policy/gaps.h"

static int refuse_if_strict(const struct request *request, const struct gap_list *gaps,
                            struct error *error)
{
    if (!gaps->count || !json_flag(request->message, "strict"))
        return 0;
    AUTO_BUFFER struct buffer lines = {0};
    for (size_t i = 0; i < gaps->count; i++) {
        AUTO_FREE char *text = gap_text(&gaps->items[i]);
        buffer_printf(&lines, "\n%s", text);
    }
    error_set(error, ERROR_CONFIG, "the VM is less protected than the config asks:%s",
              buffer_text(&lines));
    return error_hint(error, "to go on all the same, leave out --strict and YARD_STRICT");
}

static int tell_or_refuse(struct request *request, const struct gap_list *gaps, struct error *error)
{
    if (refuse_if_strict(request, gaps, error) < 0)
        return -1;
    for (size_t i = 0; i < gaps->count; i++) {
        AUTO_FREE char *text = gap_text(&gaps->items[i]);
        task_report(&request->task, TASK_NOTICE, "%s", text);
    }
    return json_object_set_new(request->result, "not_in_force", gap_list_to_json(gaps));
}

static void find_gaps(const struct request *request, struct gap_list *gaps)
{
    AUTO_STATUS struct vm_status status = {0};
    vm_read_status(request->vm, &status);
    gaps_of_vm(&status, request->plan, &request->trust, gaps);
}

int protections_check(struct request *request, struct error *error)
{
    AUTO_GAPS struct gap_list gaps = {0};
    find_gaps(request, &gaps);
    return tell_or_refuse(request, &gaps, error);
}

int protections_check_run(struct request *request, const struct plan *plan, struct error *error)
{
    AUTO_GAPS struct gap_list gaps = {0};
    gaps_of_new_vm(plan, &request->trust, &gaps);
    return tell_or_refuse(request, &gaps, error);
}

int protections_check_ahead(const struct request *request, bool restarts, struct error *error)
{
    if (!json_flag(request->message, "strict"))
        return 0;
    AUTO_GAPS struct gap_list gaps = {0};
    if (restarts)
        gaps_of_new_vm(request->plan, &request->trust, &gaps);
    else
        find_gaps(request, &gaps);
    return refuse_if_strict(request, &gaps, error);
}

int operation_protections(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0)
        return -1;
    if (trust_read(&request->project, &request->task, &request->trust, error) < 0)
        return -1;
    struct error ignored;
    request->plan = config_plan(&request->project, &request->trust.held, &request->task, &ignored);
    AUTO_GAPS struct gap_list gaps = {0};
    if (request->vm)
        find_gaps(request, &gaps);
    return json_object_set_new(request->result, "not_in_force", gap_list_to_json(&gaps));
}
