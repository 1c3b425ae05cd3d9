/* Grants, and the egress log. */
#include "common/os/clock.h"
#include "common/text.h"
#include "config/plan.h"
#include "config/schema.h"
#include "daemon/control/operations.h"
#include "store/audit.h"
#include "store/grants.h"

int operation_grant(struct request *request, struct error *error)
{
    const bool allow = json_flag(request->message, "allow");
    const uint64_t seconds = json_count(request->message, "seconds");
    const json_t *asked = json_at(request->message, "rules");
    json_t *rules = json_array();
    json_object_set_new(request->result, "rules", rules);
    if (request_locate(request, error) < 0 || request_plan(request, REQUEST_LENIENT, error) < 0 ||
        backend_require(request_backend(request), BACKEND_HOST_EGRESS,
                        allow ? "`yard allow`" : "`yard deny`", error) < 0)
        return -1;
    if (allow && text_equal(json_text(request->plan, "network.mode"), "none")) {
        error_set(error, ERROR_CONFIG, "network.mode is none, so nothing can be allowed");
        return error_hint(error, "set it to allowlist, then run `yard trust`");
    }
    for (size_t i = 0; i < json_array_size(asked); i++) {
        json_auto_t *rule = schema_rule(json_text_item(asked, i), error);
        if (!rule || plan_expand_rule(request->plan, json_string_value(rule), rules, error) < 0)
            return -1;
    }
    const int64_t until =
        seconds && seconds < UINT32_MAX ? clock_wall() + (int64_t)seconds * 1000 : 0;
    if (grants_set(&request->project, rules, allow, until, error) < 0)
        return -1;
    audit_record(&request->project, allow ? "allow" : "deny",
                 json_pack("{sO sI}", "rules", rules, "seconds", (json_int_t)seconds));
    json_auto_t *grants = grants_read(&request->project, error);
    if (!grants)
        return -1;
    vm_configure(request->vm, NULL, grants, NULL);
    if (vm_pursue(request->vm, VM_SYNC, NULL, error) < 0)
        task_report(&request->task, TASK_NOTICE,
                    "it holds on the host, but the VM's own firewall did not follow: %s",
                    error->message);
    return 0;
}

int operation_control_port(struct request *request, struct error *error)
{
    if (request_locate_known(request, error) < 0)
        return -1;
    vm_open_control_port(request->vm, (uint16_t)json_count(request->message, "port"));
    return 0;
}

int operation_net(struct request *request, struct error *error)
{
    if (request_locate_known(request, error) < 0 ||
        backend_require(request_backend(request), BACKEND_HOST_EGRESS, "`yard net`", error) < 0)
        return -1;
    json_object_set_new(request->result, "now", json_integer(clock_wall()));
    json_object_set_new(request->result, "destinations",
                        vm_net_log(request->vm, (int64_t)json_count(request->message, "since")));
    return json_object_set_new(request->result, "grants", grants_read(&request->project, error));
}
