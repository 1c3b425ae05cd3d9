/* `yard box`. After the result, the connection itself becomes a session. */
#include "common/os/path.h"
#include "daemon/control/operations.h"
#include "daemon/control/policy/protections.h"
#include "daemon/control/request/planning.h"
#include "daemon/control/vm/session_offer.h"
#include "daemon/job/vm_address.h"
#include "store/marks.h"
#include "store/shared_files.h"

/* A backend without the agent has the client run ssh itself. */
static void offer_ssh(struct request *request, const struct backend *backend,
                      const struct vm_facts *facts)
{
    struct vm_address address;
    vm_address_of_project(&address, &request->project, backend, facts->ticket);
    AUTO_TEXT_LIST struct text_list arguments = {0};
    backend->shell->command(&address.vm, &arguments);
    json_t *variables = json_pack("{ss ss}", "YARD_PROJECT", path_name(request->project.path),
                                  "DOCKER_BUILDKIT", "0");
    json_object_set_new(request->result, "ssh", text_list_to_json(&arguments));
    json_object_set_new(request->result, "variables", variables);
}

static int check_way_in(const struct request *request, const struct backend *backend,
                        struct error *error)
{
    if (json_flag(request->message, "root") &&
        request_require(request, CAPABILITY_GUEST_ROOT, "--root", error) < 0)
        return -1;
    if (backend->shell && json_flag(request->message, "or_ssh"))
        return 0;
    return request_require(request, CAPABILITY_AGENT, "this command", error);
}

int operation_box(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0)
        return -1;
    const bool keeps = json_flag(request->message, "keep_variables");
    const unsigned flags = PLANNING_LENIENT | (keeps ? 0 : PLANNING_CHOOSE_VARIABLES);
    if (planning_refresh(request, flags, error) < 0)
        return -1;
    const struct backend *backend = request_backend(request);
    if (check_way_in(request, backend, error) < 0)
        return -1;
    if (planning_require_secrets(request, error) < 0)
        return -1;
    if (protections_check_ahead(request, false, error) < 0)
        return -1;
    if (session_wake(request, error) < 0)
        return -1;
    if (protections_check(request, error) < 0)
        return -1;
    AUTO_STATUS struct vm_status status = {0};
    vm_read_status(request->vm, &status);
    if (!status.facts)
        return error_fail(error, "the VM stopped before the command could begin");
    if (shared_files_check_folders(&request->project, &status.facts->plan->shares, error) < 0)
        return -1;
    session_offer(request, status.facts);
    if (!backend->channel) {
        offer_ssh(request, backend, status.facts);
        return 0;
    }
    if (json_flag(request->message, "root") && marks_first_time(&request->project, "told-of-root"))
        task_report(&request->task, TASK_NOTICE,
                    "changes to the system last only until the VM stops; for tools that stay, list "
                    "them under `packages:` in yard.yaml");
    request->becomes_session = true;
    return 0;
}
