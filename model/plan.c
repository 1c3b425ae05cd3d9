#include "model/plan.h"

#include "common/text.h"

const char *const accelerator_names[] = {"auto", "kvm", "tcg", NULL};
const char *const isolation_tier_names[] = {"emulated", "vm", NULL};
const char *const provision_mode_names[] = {"system", "user", "image", NULL};
const char *const registry_logins_names[] = {"project", "host", NULL};
const char *const hooks_access_names[] = {"readonly", "writable", NULL};
const char *const git_access_names[] = {"readonly", "guarded", "writable", NULL};
const char *const unlisted_action_names[] = {"refuse", "ask", NULL};

void plan_add_script(struct provision_scripts *scripts, enum provision_mode mode,
                     const char *script)
{
    scripts->items = memory_resize(scripts->items, scripts->count + 1, sizeof(*scripts->items));
    scripts->items[scripts->count++] =
        (struct provision_script){.mode = mode, .script = text_copy(script)};
}

void plan_add_mount(struct plan_mounts *mounts, const char *location, bool writable)
{
    mounts->items = memory_resize(mounts->items, mounts->count + 1, sizeof(*mounts->items));
    mounts->items[mounts->count++] =
        (struct plan_mount){.location = text_copy(location), .writable = writable};
}

void plan_add_rule_set(struct rule_sets *sets, const char *name, const struct text_list *rules)
{
    struct rule_set set = {.name = text_copy(name)};
    text_list_add_all(&set.rules, rules);
    sets->items = memory_resize(sets->items, sets->count + 1, sizeof(*sets->items));
    sets->items[sets->count++] = set;
}

void plan_add_remap(struct port_remaps *remaps, uint16_t guest_port, uint16_t host_port)
{
    remaps->items = memory_resize(remaps->items, remaps->count + 1, sizeof(*remaps->items));
    remaps->items[remaps->count++] = (struct port_remap){.guest = guest_port, .host = host_port};
}

struct plan *plan_without_network(const struct plan *plan)
{
    struct plan *copy = plan_copy(plan);
    copy->network.mode = POLICY_NONE;
    copy->network.reach = POLICY_NONE;
    port_list_free(&copy->network.host_ports);
    copy->forward_ssh_agent = false;
    return copy;
}

const char *plan_host_folder(const struct plan *plan)
{
    const struct share *share = share_list_find(&plan->shares, plan->project.path);
    return share ? share_source(share) : plan->project.path;
}

uint16_t plan_remapped_port(const struct plan_ports *ports, uint16_t guest_port)
{
    for (size_t i = 0; i < ports->remap.count; i++)
        if (ports->remap.items[i].guest == guest_port)
            return ports->remap.items[i].host;
    return 0;
}

bool plan_ports_equal(const struct plan_ports *a, const struct plan_ports *b)
{
    if (a->forwarded != b->forwarded || a->remap.count != b->remap.count)
        return false;
    for (size_t i = 0; i < a->remap.count; i++)
        if (plan_remapped_port(b, a->remap.items[i].guest) != a->remap.items[i].host)
            return false;
    return text_equal(a->bind, b->bind) && port_list_equal(&a->ignore, &b->ignore);
}

/* Every rule was checked on its way into the plan, and one that is left out allows nothing. */
static void add_rules(struct policy *policy, const struct text_list *rules,
                      enum policy_effect effect)
{
    struct error ignored;
    for (size_t i = 0; i < rules->count; i++)
        policy_add(policy, rules->items[i], effect, &ignored);
}

void plan_fill_policy(const struct plan *plan, struct policy *policy)
{
    policy->mode = plan->network.mode;
    policy->asks = plan->network.unlisted == UNLISTED_ASK;
    add_rules(policy, &plan->network.rules, POLICY_ALLOW);
    add_rules(policy, &plan->network.public_rules, POLICY_ALLOW_PUBLIC);
    struct error ignored;
    for (size_t i = 0; i < plan->network.fake_addresses.count; i++)
        policy_add_fake_range(policy, plan->network.fake_addresses.items[i], &ignored);
}

json_t *plan_share_to_json(const struct plan *plan)
{
    json_t *object = json_object();
    json_object_set_new(object, "hide", text_list_to_json(&plan->hide));
    json_object_set_new(object, "readonly", text_list_to_json(&plan->readonly));
    json_object_set_new(object, "guestOnly", text_list_to_json(&plan->guest_only));
    json_object_set_new(object, "git", json_string(git_access_names[plan->git]));
    return object;
}

json_t *plan_broker_to_json(const struct plan *plan)
{
    return json_pack("{so so ss}", "secrets", text_list_to_json(&plan->secrets), "http",
                     http_rules_to_json(&plan->network.http), "unlisted",
                     unlisted_action_names[plan->network.unlisted]);
}
