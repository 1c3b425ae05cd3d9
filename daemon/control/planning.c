#include "daemon/control/request.h"

#include <stdlib.h>

#include "common/os/file.h"
#include "common/text.h"
#include "config/plan.h"
#include "daemon/lifecycle/guest_setup.h"
#include "store/audit.h"
#include "store/grants.h"
#include "store/owner.h"

char *request_pending_notice(const struct trust *trust)
{
    const char *in_force =
        trust->held.text ? "the trusted copy stays in force" : "it is not in force";
    if (trust->proposal_broken)
        return text_format("%s; %s", trust->proposal_error.message, in_force);
    if (trust_config_differs(trust) && trust->held.text)
        return text_format("%s %s; %s until `yard trust`", trust->proposal_path,
                           trust->proposed.text ? "has changed" : "was deleted", in_force);
    if (trust_config_differs(trust))
        return trust->harmless ? NULL
                               : text_format("%s is not trusted; %s until `yard trust`",
                                             trust->proposal_path, in_force);
    if (trust_is_pending(trust) && trust->proposed.git_folder)
        return text_format("git will not work in the box until `yard trust` shares %s",
                           trust->proposed.git_folder);
    return NULL;
}

int request_apply(struct request *request, const struct trust *trust, struct error *error)
{
    json_auto_t *grants = grants_read(&request->project, error);
    json_decref(request->plan);
    request->plan =
        grants ? plan_make(&request->project, &trust->held, &request->task, error) : NULL;
    if (!request->plan)
        return -1;
    vm_configure(request->vm, request->plan, grants, request->settings);
    return 0;
}

static bool is_running(const struct request *request)
{
    json_auto_t *vm = request->vm ? vm_describe(request->vm) : NULL;
    return text_equal(json_text(vm, "state"), "running");
}

static int refuse_untrusted(const struct request *request, const struct trust *trust,
                            struct error *error)
{
    AUTO_BUFFER struct buffer reasons = {0};
    for (size_t i = 0; i < json_array_size(trust->widenings); i++)
        buffer_printf(&reasons, "\n  %s", json_text_item(trust->widenings, i));
    audit_record(&request->project, "start-refused",
                 json_pack("{ss}", "reason", "the config is not trusted"));
    error_set(error, ERROR_UNTRUSTED, "%s is not trusted yet%s%s", trust->proposal_path,
              reasons.length ? ", and with it:" : "", buffer_text(&reasons));
    return error_hint(error, "read it, then run `yard trust` or `yard up --trust`");
}

int request_plan(struct request *request, enum request_strictness strictness, struct error *error)
{
    AUTO_TRUST struct trust trust = {0};
    if (trust_read(&request->project, &request->task, &trust, error) < 0)
        return -1;
    /* What a guest writes into yard.yaml must not lock the user out of a VM that is in use. */
    const bool can_go_on =
        strictness == REQUEST_LENIENT && (trust.held.text || is_running(request));
    if (trust.proposal_broken && !can_go_on) {
        *error = trust.proposal_error;
        return -1;
    }
    if (trust_config_differs(&trust) && !trust.held.text && !trust.harmless && !can_go_on &&
        strictness != REQUEST_DRY)
        return refuse_untrusted(request, &trust, error);
    AUTO_FREE char *notice = request_pending_notice(&trust);
    if (notice)
        task_report(&request->task, TASK_NOTICE, "%s", notice);

    const struct trusted harmless = {trust.proposed.text, trust.held.git_folder, false, NULL};
    const struct trusted *in_force = trust.harmless ? &harmless : &trust.held;
    if (strictness == REQUEST_DRY && (json_flag(request->message, "as_trusted") ||
                                      (!trust.held.text && !trust.harmless && trust.proposed.text)))
        in_force = &trust.proposed;
    request->plan = plan_make(&request->project, in_force, &request->task, error);
    if (!request->plan ||
        (strictness != REQUEST_LENIENT &&
         owner_check(&request->project, json_text(request->plan, "selected"), error) < 0))
        return -1;
    if (strictness == REQUEST_DRY)
        return 0;
    if (request_register(request, error) < 0 ||
        (trust.harmless &&
         trust_accept(&request->project, &trust, false, &request->task, error) < 0))
        return -1;
    return request_apply(request, &trust, error);
}

void request_offer_session(struct request *request, const json_t *shares)
{
    json_decref(request->result);
    request->result = json_pack("{so so sO sO sO?}", "project", project_describe(&request->project),
                                "variables", guest_setup_variables(request->plan), "passEnv",
                                json_at(request->plan, "passEnv"), "box",
                                json_at(request->plan, "box"), "shares", shares);
}

void request_mention_restart(const struct request *request)
{
    json_auto_t *vm = vm_describe(request->vm);
    const json_t *running = json_at(vm, "facts.plan");
    const char *key = running ? plan_restart_reason(running, request->plan) : NULL;
    if (key)
        task_report(&request->task, TASK_NOTICE,
                    "the running VM still has its old `%s`; `yard restart` applies the change",
                    key);
}
