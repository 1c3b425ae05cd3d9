#include "daemon/job/enforcer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/patience.h"
#include "common/os/system.h"
#include "common/text.h"
#include "daemon/channel/guest.h"
#include "daemon/job/guest_authority.h"
#include "provision/ruleset.h"

struct latches {
    struct latch **items;
    size_t count;
};

/* One loading of the guest's firewall, on a thread of its own. */
struct load {
    struct enforcer *enforcer;
    struct agent_connection *agent;
    char *ruleset;
    struct digest_text mark;
    json_t *authority; /* the request of that call, or NULL if the guest has it so already */
    int worker, cancel_fd;
    struct latches waiting;
    char *listing;
    int result;
    struct error error;
};

struct enforcer {
    struct live_policy *policy;
    struct policy_follower *follower; /* NULL once it is being freed */
    struct policy_scope scope;
    char *extra_rule;
    struct text_list environment;
    struct agent_connection *agent;
    struct egress_process *egress;

    bool guest_follows;
    int worker;
    /* Loads go one at a time, so that an older one cannot overtake a newer. */
    struct load *load;
    bool load_is_due;
    struct latches waiting; /* for the one that is due */
    char *listing;
    /* What this guest was last sent: NULL for nothing, and JSON's null if that failed. */
    json_t *authority;

    loop_function *freed;
    void *freed_context;
};

static void finish_latches(struct latches *latches, const struct error *failure)
{
    for (size_t i = 0; i < latches->count; i++)
        latch_done(latches->items[i], failure);
    free(latches->items);
    *latches = (struct latches){0};
}

static void make_rules(const struct enforcer *enforcer, struct egress_rules *rules)
{
    const struct policy_view view = live_policy_view(enforcer->policy);
    policy_scope_apply(&enforcer->scope, &view, rules);
}

static int send_ruleset(struct load *load, const struct guest *guest, struct error *error)
{
    json_auto_t *answer = NULL;
    json_t *request = json_pack("{ss}", "ruleset", load->ruleset);
    if (guest_call(guest, "firewall", request, &answer, error) < 0)
        return error_wrap(error, "cannot load the firewall");
    load->listing = text_copy(json_text(answer, "loaded"));
    if (!strstr(load->listing, load->mark.text))
        return error_fail(error, "the VM's firewall does not show the rules that yardd sent");
    return 0;
}

static void perform_load(void *context)
{
    struct load *load = context;
    struct task task = {.cancel_fd = load->cancel_fd};
    if (load->worker >= 0)
        task.needs[0] = (struct task_need){"the VM's process ended", load->worker};
    const struct guest guest = {load->agent, &task, GUEST_CALL_MS};
    load->result = send_ruleset(load, &guest, &load->error);
    if (load->result == 0 && load->authority)
        load->result = guest_authority_send(&guest, load->authority, &load->error);
}

static void destroy(struct enforcer *enforcer)
{
    enforcer->freed(enforcer->freed_context);
    text_list_free(&enforcer->environment);
    free(enforcer->extra_rule);
    free(enforcer->listing);
    json_decref(enforcer->authority);
    free(enforcer);
}

static void begin_due_load(struct enforcer *enforcer);

static void conclude_load(void *context)
{
    struct load *load = context;
    struct enforcer *enforcer = load->enforcer;
    enforcer->load = NULL;
    if (load->listing) {
        free(enforcer->listing);
        enforcer->listing = load->listing;
    }
    if (load->authority && enforcer->guest_follows)
        json_replace(&enforcer->authority, load->result == 0 ? load->authority : json_null());
    json_decref(load->authority);
    finish_latches(&load->waiting, load->result < 0 ? &load->error : NULL);
    memory_close_at(&load->worker);
    memory_close_at(&load->cancel_fd);
    free(load->ruleset);
    free(load);
    if (enforcer->follower)
        begin_due_load(enforcer);
    else
        destroy(enforcer);
}

/* A guest that has never had an authority is not told that it has none. */
static json_t *due_authority(const struct enforcer *enforcer, const struct broker_terms *terms)
{
    json_auto_t *wanted = guest_authority_describe(terms);
    const bool has_it =
        enforcer->authority ? json_equal(wanted, enforcer->authority) : !json_object_size(wanted);
    return has_it ? NULL : json_incref(wanted);
}

static void begin_due_load(struct enforcer *enforcer)
{
    if (!enforcer->load_is_due || enforcer->load)
        return;
    AUTO_EGRESS_RULES struct egress_rules rules = {0};
    make_rules(enforcer, &rules);
    struct load *load = memory_new(sizeof(*load));
    load->enforcer = enforcer;
    load->agent = enforcer->agent;
    load->ruleset = ruleset_render(&rules.policy, &load->mark);
    load->authority = due_authority(enforcer, &rules.broker);
    load->worker = fcntl(enforcer->worker, F_DUPFD_CLOEXEC, 0);
    load->cancel_fd = system_event_new();
    load->waiting = enforcer->waiting;
    enforcer->waiting = (struct latches){0};
    enforcer->load_is_due = false;
    enforcer->load = load;
    loop_job(perform_load, conclude_load, load);
}

static void ask_for_load(struct enforcer *enforcer, struct latch *loaded)
{
    struct latches *waiting = &enforcer->waiting;
    waiting->items = memory_resize(waiting->items, waiting->count + 1, sizeof(struct latch *));
    waiting->items[waiting->count++] = latch_add(loaded);
    enforcer->load_is_due = true;
    begin_due_load(enforcer);
}

static void on_in_force(void *latch)
{
    latch_done(latch, NULL);
}

static void on_rules_changed(void *context, const struct policy_latches *latches)
{
    struct enforcer *enforcer = context;
    AUTO_EGRESS_RULES struct egress_rules rules = {0};
    make_rules(enforcer, &rules);
    egress_process_apply(enforcer->egress, &rules, on_in_force, latch_add(latches->hosts));
    if (enforcer->guest_follows)
        ask_for_load(enforcer, latches->guests);
}

static void copy_scope(struct enforcer *enforcer, const struct policy_scope *scope)
{
    enforcer->scope = *scope;
    if (scope->extra_rule) {
        enforcer->extra_rule = text_copy(scope->extra_rule);
        enforcer->scope.extra_rule = enforcer->extra_rule;
    }
    if (scope->environment) {
        text_list_add_all(&enforcer->environment, scope->environment);
        enforcer->scope.environment = &enforcer->environment;
    }
}

struct enforcer *enforcer_new(struct live_policy *policy, const struct policy_scope *scope,
                              struct agent_connection *agent, struct egress_process *egress)
{
    static const struct policy_follower_handler handler = {.rules_changed = on_rules_changed};
    LOOP_ASSERT_ON_THREAD();
    struct enforcer *enforcer = memory_new(sizeof(*enforcer));
    *enforcer = (struct enforcer){
        .policy = policy, .agent = agent, .egress = egress, .worker = PATIENCE_NO_WORKER};
    copy_scope(enforcer, scope);
    enforcer->follower = live_policy_follow(policy, &handler, enforcer);
    on_rules_changed(enforcer, &(struct policy_latches){0});
    return enforcer;
}

void enforcer_free(struct enforcer *enforcer, loop_function *freed, void *context)
{
    enforcer_pause(enforcer);
    live_policy_unfollow(enforcer->follower);
    enforcer->follower = NULL;
    enforcer->freed = freed;
    enforcer->freed_context = context;
    if (!enforcer->load)
        destroy(enforcer);
}

void enforcer_load_firewall(struct enforcer *enforcer, int worker, struct latch *loaded)
{
    LOOP_ASSERT_ON_THREAD();
    memory_close_at(&enforcer->worker);
    enforcer->worker = fcntl(worker, F_DUPFD_CLOEXEC, 0);
    enforcer->guest_follows = true;
    ask_for_load(enforcer, loaded);
    if (enforcer->scope.secrets)
        live_policy_seek_secrets(enforcer->policy);
}

void enforcer_pause(struct enforcer *enforcer)
{
    LOOP_ASSERT_ON_THREAD();
    enforcer->guest_follows = false;
    json_replace(&enforcer->authority, NULL);
    enforcer->load_is_due = false;
    memory_close_at(&enforcer->worker);
    finish_latches(&enforcer->waiting, NULL);
    if (!enforcer->load)
        return;
    finish_latches(&enforcer->load->waiting, NULL);
    system_event_raise(enforcer->load->cancel_fd);
}

struct hint_basis *enforcer_hint_basis(const struct enforcer *enforcer)
{
    const struct policy_view view = live_policy_view(enforcer->policy);
    return view.plan ? hint_basis_new(view.plan, view.grants, enforcer->scope.widest_mode) : NULL;
}

const char *enforcer_listing(const struct enforcer *enforcer)
{
    LOOP_ASSERT_ON_THREAD();
    return enforcer->listing;
}
