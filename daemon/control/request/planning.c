#include "daemon/control/request/planning.h"

#include "backends/ownership.h"
#include "backends/registry.h"
#include "common/os/environment.h"
#include "common/text.h"
#include "config/config.h"
#include "daemon/secrets/terms.h"
#include "model/client_variables.h"
#include "store/audit.h"
#include "store/grants.h"
#include "store/marks.h"
#include "store/workspaces.h"

enum {
    FIREWALL_MS = 60000
};

char *planning_pending_notice(const struct trust *trust)
{
    const char *in_force =
        trust->held.text ? "the trusted copy stays in force" : "it is not in force";
    if (trust->proposal_broken)
        return text_format("%s; %s", trust->proposal_error.message, in_force);
    if (trust_config_differs(trust) && trust->held.text)
        return text_format("%s %s; %s until `yard trust`", trust->proposal_path,
                           trust->proposed.text ? "has changed" : "was deleted", in_force);
    if (trust_config_differs(trust) && trust->harmless)
        return NULL;
    if (trust_config_differs(trust))
        return text_format("%s is not trusted; %s until `yard trust`", trust->proposal_path,
                           in_force);
    if (trust_is_pending(trust) && trust->proposed.git_folder)
        return text_format("git will not work in the box until `yard trust` shares %s",
                           trust->proposed.git_folder);
    return NULL;
}

static int refuse_untrusted(const struct request *request, const struct trust *trust,
                            struct error *error)
{
    AUTO_BUFFER struct buffer reasons = {0};
    for (size_t i = 0; i < trust->widenings.count; i++)
        buffer_printf(&reasons, "\n  %s", trust->widenings.items[i]);
    audit_record(&request->project, "start-refused",
                 json_pack("{ss}", "reason", "the config is not trusted"));
    error_set(error, ERROR_UNTRUSTED, "%s is not trusted yet%s%s", trust->proposal_path,
              reasons.length ? ", and with it:" : "", buffer_text(&reasons));
    return error_hint(error, "read it, then run `yard trust` or `yard up --trust`");
}

static int check_proposal(const struct request *request, unsigned flags, const struct trust *trust,
                          struct error *error)
{
    /* What a guest writes into yard.yaml must not lock the user out of a VM that is in use. */
    if (flags & PLANNING_LENIENT) {
        if (trust->held.text || (request->vm && vm_read_state(request->vm) == STATE_RUNNING))
            return 0;
    }
    if (trust->proposal_broken) {
        *error = trust->proposal_error;
        return -1;
    }
    const bool awaits_trust = trust_config_differs(trust) && !trust->held.text && !trust->harmless;
    return awaits_trust && !(flags & PLANNING_DRY) ? refuse_untrusted(request, trust, error) : 0;
}

static int make_plan(struct request *request, const struct trusted *config, struct error *error)
{
    AUTO_PLAN struct plan *plan = config_plan(&request->project, config, &request->task, error);
    plan_replace(&request->plan, plan);
    return plan ? 0 : -1;
}

/* Reads the trusted copy and the proposal into an empty `trust`, and sets the request's plan. */
static int plan_from_trust(struct request *request, unsigned flags, struct trust *trust,
                           struct error *error)
{
    if (trust_read(&request->project, &request->task, trust, error) < 0)
        return -1;
    if (check_proposal(request, flags, trust, error) < 0)
        return -1;
    const struct trusted harmless = {.text = trust->proposed.text,
                                     .git_folder = trust->held.git_folder};
    const struct trusted *in_force = trust->harmless ? &harmless : &trust->held;
    const bool only_proposed = !trust->held.text && !trust->harmless && trust->proposed.text;
    if ((flags & PLANNING_DRY) && (only_proposed || json_flag(request->message, "as_trusted")))
        in_force = &trust->proposed;
    if (make_plan(request, in_force, error) < 0)
        return -1;
    if (flags & PLANNING_LENIENT)
        return 0;
    return ownership_check(&request->project, request->plan->selected_backend, error);
}

static void mention_pending(const struct request *request, const struct trust *trust)
{
    /* A workspace has a git folder of its own, and needs none shared. */
    if (project_is_workspace(&request->project) && !trust_config_differs(trust))
        return;
    AUTO_FREE char *notice = planning_pending_notice(trust);
    if (notice)
        task_report(&request->task, TASK_NOTICE, "%s", notice);
}

/* The plan as it is with the variables that an earlier caller chose, or NULL. */
static struct plan *plan_with(const struct text_list *environment, const struct project *project,
                              const struct trusted *held)
{
    const struct task task = {.cancel_fd = -1, .environment = environment->items};
    struct error ignored;
    return config_plan(project, held, &task, &ignored);
}

/* Needs the policy's lock, under which `held` was read and the request's plan made from it. */
static int publish(const struct request *request, const struct trusted *held, unsigned flags,
                   struct latch *guests, struct error *error)
{
    struct live_policy *policy = vm_policy(request->vm);
    AUTO_GRANTS struct grant_list grants = {0};
    if (grants_read(&request->project, &grants, error) < 0)
        return -1;
    const bool host_logins = request->plan->registry_logins == LOGINS_OF_HOST;
    if (marks_set(&request->project, MARK_HOST_LOGINS, host_logins, error) < 0)
        return -1;
    AUTO_TEXT_LIST struct text_list callers = {0};
    AUTO_TEXT_LIST struct text_list chosen = {0};
    environment_add_vector(&callers, request->task.environment);
    const bool chooses = (flags & PLANNING_CHOOSE_VARIABLES) && request->settings;
    struct policy_change change = {.plan = request->plan,
                                   .grants = &grants,
                                   .environment = &callers,
                                   .environment_is_chosen = chooses};
    AUTO_PLAN struct plan *kept = NULL;
    if (!chooses && live_policy_chosen_environment(policy, &chosen)) {
        change.environment = NULL;
        if (!text_list_equal(&chosen, &callers))
            kept = plan_with(&chosen, &request->project, held);
    }
    /* If those variables no longer give a plan, the stored config must come into force anyway. */
    if (kept)
        change.plan = kept;
    live_policy_publish(policy, &change, guests);
    return 0;
}

/* If the stored config gives it no plan, it must not keep a network that may have been narrowed. */
static void republish(const struct request *asking, const struct project *workspace,
                      struct latch *guests)
{
    AUTO_REQUEST struct request own = request_about(asking, workspace);
    struct request *request = &own;
    AUTO_POLICY_LOCK struct live_policy *locked = live_policy_lock(vm_policy(request->vm));
    AUTO_TRUSTED struct trusted held = {0};
    AUTO_TEXT_LIST struct text_list chosen = {0};
    if (live_policy_chosen_environment(locked, &chosen))
        request->task.environment = chosen.items;
    struct error error;
    if (trusted_read(&request->project, &held, &error) == 0 &&
        make_plan(request, &held, &error) == 0 && publish(request, &held, 0, guests, &error) == 0)
        return;
    task_report(&request->task, TASK_NOTICE,
                "the workspace %s has no network until its next `up`: %s",
                request->project.workspace, error.message);
    AUTO_STATUS struct vm_status status = {0};
    vm_read_status(request->vm, &status);
    AUTO_PLAN struct plan *closed = status.plan ? plan_without_network(status.plan) : NULL;
    live_policy_publish(locked, &(struct policy_change){.plan = closed}, guests);
}

/* Each workspace has a live policy of its own, made from what is stored for the project. */
static void tell_workspaces(const struct request *request, struct latch *guests)
{
    AUTO_PROJECTS struct project_list workspaces = workspaces_list(&request->project);
    for (size_t i = 0; i < workspaces.count; i++)
        republish(request, &workspaces.items[i], guests);
}

static int refresh_under_lock(struct request *request, unsigned flags, struct trust *trust,
                              struct error *error)
{
    AUTO_POLICY_LOCK struct live_policy *locked = live_policy_lock(vm_policy(request->vm));
    if (plan_from_trust(request, flags, trust, error) < 0)
        return -1;
    const bool takes = trust->harmless && !project_is_workspace(&request->project);
    if (takes && trust_accept(&request->project, trust, false, &request->task, error) < 0)
        return -1;
    return publish(request, &trust->held, flags, NULL, error);
}

/* Only the project's own lock lets a config be stored. */
static int share_first_config(const struct request *request, struct error *error)
{
    if (project_is_workspace(&request->project)) {
        const struct project project = project_owner(&request->project);
        AUTO_REQUEST struct request owner = request_about(request, &project);
        if (refresh_under_lock(&owner, PLANNING_LENIENT, &owner.trust, error) < 0)
            return -1;
    }
    tell_workspaces(request, NULL);
    return 0;
}

int planning_refresh(struct request *request, unsigned flags, struct error *error)
{
    /* A folder gets no record unless its config can be used. */
    if (!request->vm || (flags & PLANNING_DRY)) {
        AUTO_TRUST struct trust first = {0};
        if (plan_from_trust(request, flags, &first, error) < 0)
            return -1;
        if (flags & PLANNING_DRY) {
            mention_pending(request, &first);
            return 0;
        }
    }
    if (request_register(request, error) < 0)
        return -1;
    if (refresh_under_lock(request, flags, &request->trust, error) < 0)
        return -1;
    if (request->trust.harmless && share_first_config(request, error) < 0)
        return -1;
    mention_pending(request, &request->trust);
    return 0;
}

/* The host decides, and has the change already. A guest that misses it catches up at `up`. */
static void await_firewalls(const struct request *request, struct latch *guests)
{
    const struct task limited = task_within(&request->task, FIREWALL_MS);
    struct error error;
    if (latch_wait(guests, &limited, &error) < 0 && error.code != ERROR_CANCELLED)
        task_report(&request->task, TASK_NOTICE,
                    "the network rules are in force on the host, but the firewall inside the VM "
                    "was not updated: %s",
                    error.message);
}

/* Needs the policy's lock, under which `trust` was read. */
static int accept_proposal(struct request *request, struct trust *trust, bool approved,
                           struct latch *guests, struct error *error)
{
    if (trust_accept(&request->project, trust, approved, &request->task, error) < 0)
        return -1;
    if (make_plan(request, &trust->held, error) < 0)
        return -1;
    if (publish(request, &trust->held, 0, guests, error) < 0)
        return -1;
    tell_workspaces(request, guests);
    return 0;
}

static int approve_under_lock(struct request *request, const char *digest, struct latch *guests,
                              struct error *error)
{
    AUTO_POLICY_LOCK struct live_policy *locked = live_policy_lock(vm_policy(request->vm));
    struct trust *trust = &request->trust;
    if (trust_read(&request->project, &request->task, trust, error) < 0)
        return -1;
    if (trust->proposal_broken || !text_equal(digest, trust_digest(trust).text))
        return error_set(error, ERROR_UNTRUSTED, "%s changed while you were reading it",
                         trust->proposal_path);
    return accept_proposal(request, trust, true, guests, error);
}

int planning_approve(struct request *request, const char *digest, struct error *error)
{
    AUTO_LATCH struct latch *guests = latch_new();
    if (request_register(request, error) < 0)
        return -1;
    if (approve_under_lock(request, digest, guests, error) < 0)
        return -1;
    await_firewalls(request, guests);
    return 0;
}

int planning_take_if_harmless(struct request *request, bool *taken, struct error *error)
{
    AUTO_POLICY_LOCK struct live_policy *locked = live_policy_lock(vm_policy(request->vm));
    AUTO_TRUST struct trust trust = {0};
    if (trust_read(&request->project, &request->task, &trust, error) < 0)
        return -1;
    *taken = trust.harmless;
    return *taken ? accept_proposal(request, &trust, false, NULL, error) : 0;
}

enum grant_action {
    GRANT_ALLOW,
    GRANT_APPROVE, /* allows, but unlocks no guarded address */
    GRANT_DENY,
    GRANT_REVOKE,
};

struct granting {
    const struct text_list *rules;
    enum grant_action action;
    int64_t until;
};

static int change_grant(struct grant_list *grants, const char *rule,
                        const struct granting *granting, struct error *error)
{
    if (granting->action == GRANT_APPROVE)
        grant_list_approve(grants, rule, granting->until);
    else if (granting->action != GRANT_REVOKE)
        grant_list_set(grants, rule, granting->action == GRANT_ALLOW, granting->until);
    else if (!grant_list_remove(grants, rule))
        return error_set(error, ERROR_USAGE, "this project has no grant of \"%s\"", rule);
    return 0;
}

static int grant_under_lock(const struct request *request, const struct granting *granting,
                            struct latch *guests, struct error *error)
{
    static const char *const events[] = {[GRANT_ALLOW] = "allow",
                                         [GRANT_APPROVE] = "allow",
                                         [GRANT_DENY] = "deny",
                                         [GRANT_REVOKE] = "revoke"};
    AUTO_POLICY_LOCK struct live_policy *locked = live_policy_lock(vm_policy(request->vm));
    AUTO_GRANTS struct grant_list grants = {0};
    if (grants_read(&request->project, &grants, error) < 0)
        return -1;
    for (size_t i = 0; i < granting->rules->count; i++)
        if (change_grant(&grants, granting->rules->items[i], granting, error) < 0)
            return -1;
    if (grants_write(&request->project, &grants, error) < 0)
        return -1;
    audit_record(&request->project, events[granting->action],
                 json_pack("{so sI}", "rules", text_list_to_json(granting->rules), "seconds",
                           (json_int_t)json_count(request->message, "seconds")));
    live_policy_publish(locked, &(struct policy_change){.grants = &grants}, guests);
    return 0;
}

static int grant(const struct request *request, const struct granting *granting,
                 struct error *error)
{
    AUTO_LATCH struct latch *guests = latch_new();
    const struct project project = project_owner(&request->project);
    AUTO_REQUEST struct request owner = request_about(request, &project);
    if (grant_under_lock(&owner, granting, guests, error) < 0)
        return -1;
    tell_workspaces(request, guests);
    await_firewalls(request, guests);
    return 0;
}

int planning_grant(struct request *request, const struct text_list *rules, bool allow,
                   int64_t until, struct error *error)
{
    const struct granting granting = {rules, allow ? GRANT_ALLOW : GRANT_DENY, until};
    return grant(request, &granting, error);
}

int planning_revoke(struct request *request, const struct text_list *rules, struct error *error)
{
    return grant(request, &(struct granting){.rules = rules, .action = GRANT_REVOKE}, error);
}

int planning_answer(struct request *request, const char *rule, bool allow, int64_t until,
                    struct error *error)
{
    AUTO_TEXT_LIST struct text_list rules = {0};
    text_list_add(&rules, rule);
    const struct granting granting = {&rules, allow ? GRANT_APPROVE : GRANT_DENY, until};
    return grant(request, &granting, error);
}

int planning_read_secrets(struct request *request, struct error *error)
{
    if (request->has_read_secrets)
        return 0;
    if (terms_read_secrets(request->plan, VALUES_ANY_WAY, error) < 0)
        return -1;
    request->has_read_secrets = true;
    return 0;
}

int planning_require_secrets(struct request *request, struct error *error)
{
    if (!request->plan->secrets.count && !request->plan->network.http.count)
        return 0;
    if (planning_read_secrets(request, error) < 0)
        return -1;
    AUTO_LATCH struct latch *guests = latch_new();
    if (live_policy_renew_terms(vm_policy(request->vm), guests, error) < 0)
        return -1;
    await_firewalls(request, guests);
    return 0;
}

void planning_renew_secrets(const struct request *request)
{
    AUTO_LATCH struct latch *guests = latch_new();
    AUTO_PROJECTS struct project_list projects = project_list();
    for (size_t i = 0; i < projects.count; i++) {
        AUTO_VM struct vm *vm = vm_acquire(&projects.items[i]);
        struct error ignored;
        live_policy_renew_terms(vm_policy(vm), guests, &ignored);
    }
    await_firewalls(request, guests);
}

char *planning_restart_notice(const struct vm_status *status)
{
    if (!status->facts || !status->plan)
        return NULL;
    const struct plan *running = status->facts->plan;
    const unsigned capabilities = backend_capabilities(registry_for_plan(running));
    const char *key = config_restart_reason(running, status->plan, capabilities);
    if (!key)
        return NULL;
    return text_format("the running VM still has its old `%s`; `yard restart` applies the change",
                       key);
}

void planning_mention_restart(const struct request *request)
{
    AUTO_STATUS struct vm_status status = {0};
    vm_read_status(request->vm, &status);
    AUTO_FREE char *notice = planning_restart_notice(&status);
    if (notice)
        task_report(&request->task, TASK_NOTICE, "%s", notice);
}

void planning_mention_notices(const struct request *request)
{
    AUTO_TEXT_LIST struct text_list notices = {0};
    text_list_add_all(&notices, &request->plan->notices);
    terms_list_misgivings(request->plan, &notices);
    for (size_t i = 0; i < notices.count; i++)
        task_report(&request->task, TASK_NOTICE, "%s", notices.items[i]);
}
