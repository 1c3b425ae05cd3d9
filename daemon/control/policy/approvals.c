/* `yard approvals`, `approve` and `reject`. */
#include "daemon/egress/approvals.h"

#include <sys/param.h>

#include "common/net/endpoint.h"
#include "common/os/clock.h"
#include "daemon/control/operations.h"
#include "daemon/control/request/planning.h"
#include "daemon/control/request/scope.h"
#include "store/audit.h"

int operation_approvals(struct request *request, struct error *error)
{
    (void)error;
    json_t *approvals = approvals_list();
    for (size_t i = json_array_size(approvals); i-- > 0;) {
        struct project project;
        project_from_json(json_at(json_array_get(approvals, i), "project"), &project);
        if (!scope_reaches(request->scope, &project))
            json_array_remove(approvals, i);
    }
    return json_object_set_new(request->result, "approvals", approvals);
}

static int fail_unknown(const char *id, struct error *error)
{
    error_fail(error, "no connection waits under the id \"%s\"; it may have run out", id);
    return error_hint(error, "`yard approvals` lists those that wait");
}

/* Exactly what was asked for: one port, where `yard allow` would open both of the web's. */
static int grant_for(struct request *request, const struct approval *approval, bool allow,
                     uint64_t seconds, struct error *error)
{
    AUTO_FREE char *rule = endpoint_host_and_port(approval->endpoint.host, approval->endpoint.port);
    request->project = approval->project;
    request->vm = vm_acquire(&request->project);
    return planning_answer(request, rule, allow, clock_wall() + (int64_t)seconds * 1000, error);
}

int operation_decide(struct request *request, struct error *error)
{
    const char *id = json_text(request->message, "approval");
    const bool allow = json_flag(request->message, "allow");
    const uint64_t seconds = MIN(json_count(request->message, "seconds"), UINT32_MAX);
    struct approval approval;
    if (!approvals_find(id, &approval) || !scope_reaches(request->scope, &approval.project))
        return fail_unknown(id, error);
    if (!approvals_decide(id, allow ? VERDICT_ALLOWED : VERDICT_REJECTED))
        return fail_unknown(id, error);
    json_t *details = json_pack("{ss si sI}", "host", approval.endpoint.host, "port",
                                approval.endpoint.port, "seconds", (json_int_t)seconds);
    json_object_update(request->result, details);
    json_object_set_new(request->result, "project", project_describe(&approval.project));
    audit_record(&approval.project, allow ? "approve" : "reject", details);
    return seconds ? grant_for(request, &approval, allow, seconds, error) : 0;
}
