/* A plan as runtime.json keeps it, so that the next yardd can take the VM over. */
#include "common/text.h"
#include "config/config.h"
#include "config/document.h"
#include "config/members.h"

/* Whether reading the plan back would give the same without this value. */
static bool is_default(const struct key *key, const json_t *value)
{
    json_auto_t *fallback = key_default(key);
    if (fallback)
        return json_equal(value, fallback);
    if (json_is_integer(value))
        return json_integer_value(value) == 0;
    if (json_is_array(value) || json_is_object(value))
        return json_array_size(value) + json_object_size(value) == 0;
    return json_is_false(value);
}

json_t *config_plan_to_json(const struct plan *plan)
{
    json_t *object = json_object();
    for (const struct key *key = keys; key->name; key++) {
        json_auto_t *value = key_is_section(key) ? json_object() : members_to_json(plan, key);
        if (value && (key->always_stored || !is_default(key, value)))
            document_set(object, key, json_incref(value));
    }
    json_object_set_new(object, "asked", json_loads(plan->asked ? plan->asked : "{}", 0, NULL));
    if (!plan->ports.forwarded) {
        json_object_del(object, "ports");
        json_object_set_new(object, "overlay", json_boolean(plan->overlay));
    }
    return object;
}

/*
 * An earlier yard stored such a plan for a VM whose config it could not read: only this is left
 * of `network`, and nothing of `ssh`.
 */
static bool is_cut_off(const json_t *object)
{
    json_auto_t *offline = json_pack("{ss ss}", "mode", "none", "reach", "none");
    return json_equal(json_object_get(object, "network"), offline);
}

static bool is_throwaway(const json_t *object)
{
    return json_object_get(object, "overlay") && !json_object_get(object, "ports");
}

static bool may_lack(const json_t *object, const struct key *key)
{
    if (!key->always_stored)
        return true;
    if (text_starts(key->name, "ports."))
        return is_throwaway(object);
    if (text_starts(key->name, "network.") || text_starts(key->name, "ssh."))
        return is_cut_off(object);
    return false;
}

static int check_rules(const struct text_list *rules, struct error *error)
{
    struct rule rule;
    for (size_t i = 0; i < rules->count; i++)
        if (rule_parse(rules->items[i], &rule, error) < 0)
            return error_fail(error, "\"%s\" is not a network rule", rules->items[i]);
    return 0;
}

static int read_stored(const json_t *object, struct plan *plan, struct error *error)
{
    for (const struct key *key = keys; key->name; key++)
        if (!document_get(object, key) && !may_lack(object, key))
            return error_fail(error, "`%s` is missing", key->name);
    if (members_from_json(object, plan, error) < 0)
        return -1;
    plan->ports.forwarded = !is_throwaway(object);

    const json_t *asked = json_object_get(object, "asked");
    if (!json_is_object(asked))
        return error_fail(error, "`asked` is missing, or is not a map");
    plan->asked = json_dumps(asked, JSON_COMPACT);

    struct address bind;
    if (!address_parse(plan->ports.bind, &bind))
        return error_fail(error, "`ports.bind` is not an IP address");
    if (check_rules(&plan->network.rules, error) < 0)
        return -1;
    return check_rules(&plan->network.public_rules, error);
}

struct plan *config_plan_from_json(const json_t *object, struct error *error)
{
    struct plan *plan = plan_new();
    if (read_stored(object, plan, error) == 0)
        return plan;
    error_prefix(error, "the VM's stored settings are damaged");
    plan_release(plan);
    return NULL;
}
