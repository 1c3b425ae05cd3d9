#include "daemon/control/vm/session_offer.h"

#include "common/os/environment.h"
#include "daemon/boot/guest_setup.h"
#include "daemon/secrets/terms.h"

enum {
    AGENT_RETURN_MS = 15000
};

int session_wake(struct request *request, struct error *error)
{
    if (vm_pursue(request->vm, VM_WAKE, &request->task, error) < 0)
        return -1;
    const struct guest guest = vm_guest(request->vm, &request->task, GUEST_CALL_MS);
    if (guest_await(&guest, AGENT_RETURN_MS, error) < 0)
        return error_hint(error, "run `yard up`, which checks the VM and repairs it");
    return 0;
}

void session_offer(struct request *request, const struct vm_facts *facts)
{
    const struct plan *plan = request->plan;
    AUTO_TEXT_LIST struct text_list variables = {0};
    guest_setup_variables(plan, facts->has_builder, &variables);
    json_t *box =
        json_pack("{ss* ss*}", "image", plan->box.image, "containerfile", plan->box.containerfile);
    json_t *result = request->result;
    json_object_set_new(result, "project", project_describe(&request->project));
    json_object_set_new(result, "variables", environment_to_json(&variables));
    json_object_set_new(result, "passEnv", text_list_to_json(&plan->pass_env));
    if (plan->secrets.count)
        json_object_set_new(result, "placeholders", terms_placeholders(plan));
    json_object_set_new(result, "box", box);
    json_object_set_new(result, "shares", share_list_to_json(&facts->plan->shares));
}
