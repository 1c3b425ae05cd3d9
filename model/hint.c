#include "model/hint.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/buffer.h"
#include "common/escape.h"
#include "common/protocol/channel.h"
#include "common/text.h"

/* A name that is denied, or asked for in the mode none, is refused before its port is known. */
#define PORT_REMINDER "for a port other than 80 and 443, put :PORT after the name"

static bool takes_a_denial_back(const struct grant_list *grants, const struct text_list *rules)
{
    for (size_t i = 0; i < grants->count; i++)
        for (size_t j = 0; !grants->items[i].allow && j < rules->count; j++)
            if (grant_is_replaced(&grants->items[i], rules->items[j], true))
                return true;
    return false;
}

struct hint_basis *hint_basis_new(const struct plan *plan, const struct grant_list *grants,
                                  enum policy_mode widest_mode)
{
    struct hint_basis *basis = memory_new(sizeof(*basis));
    basis->plan = plan_hold(plan);
    grant_list_copy(&basis->grants, grants);
    plan_fill_policy(plan, &basis->policy);
    grant_list_add_to_policy(grants, &basis->policy);
    basis->policy.mode = MIN(plan->network.mode, widest_mode);
    basis->is_cut_off = widest_mode == POLICY_NONE && plan->network.mode != POLICY_NONE;
    for (size_t i = 0; i < plan->network.sets.count; i++) {
        const struct rule_set *set = &plan->network.sets.items[i];
        AUTO_FREE char *word = text_format("@%s", set->name);
        if (!takes_a_denial_back(grants, &set->rules))
            rule_choices_add(&basis->sets, plan, word);
    }
    return basis;
}

void hint_basis_free_at(struct hint_basis **basis)
{
    if (!*basis)
        return;
    plan_release((*basis)->plan);
    grant_list_free(&(*basis)->grants);
    policy_free(&(*basis)->policy);
    rule_choices_free(&(*basis)->sets);
    free(*basis);
    *basis = NULL;
}

/* A service's other hosts would be refused next, so its set goes before the one host. */
static char *choose_rule(const struct hint_basis *basis, const struct decision *decision)
{
    const char *set = rule_choices_best(&basis->sets, decision);
    return set ? text_copy(set) : decision_own_rule(decision);
}

static bool stands_in_the_way(const struct grant *grant, const struct decision *decision)
{
    AUTO_POLICY struct policy alone = {.mode = POLICY_OPEN};
    struct error ignored;
    if (grant->allow || policy_add(&alone, grant->rule, POLICY_DENY, &ignored) < 0)
        return false;
    return decision_judge_again(decision, &alone, NULL) == VERDICT_DENIED;
}

static bool would_allow(const struct hint_basis *basis, const struct text_list *rules,
                        const struct decision *decision)
{
    AUTO_GRANTS struct grant_list grants;
    grant_list_copy(&grants, &basis->grants);
    for (size_t i = 0; i < rules->count; i++)
        grant_list_set(&grants, rules->items[i], true, 0);
    AUTO_POLICY struct policy policy = {0};
    plan_fill_policy(basis->plan, &policy);
    grant_list_add_to_policy(&grants, &policy);
    policy.mode = basis->policy.mode;
    return decision_judge_again(decision, &policy, NULL) == VERDICT_ALLOWED;
}

/* A denial wins over every allowance, so one of a wildcard or a range must itself be taken back. */
static void choose_rules_against_denials(const struct hint_basis *basis,
                                         const struct decision *decision, struct text_list *rules)
{
    AUTO_FREE char *own = decision_own_rule(decision);
    for (size_t i = 0; i < basis->grants.count; i++) {
        const struct grant *grant = &basis->grants.items[i];
        if (stands_in_the_way(grant, decision) && !grant_is_replaced(grant, own, true))
            text_list_add(rules, grant->rule);
    }
    if (!rules->count || !would_allow(basis, rules, decision))
        text_list_add(rules, own);
}

static char *spell_command(const struct text_list *rules)
{
    struct buffer command = {0};
    bool looks_like_option = false;
    for (size_t i = 0; i < rules->count; i++)
        looks_like_option |= rules->items[i][0] == '-';
    buffer_printf(&command, "yard allow%s", looks_like_option ? " --" : "");
    for (size_t i = 0; i < rules->count; i++) {
        AUTO_FREE char *quoted = escape_sh(rules->items[i]);
        buffer_printf(&command, " %s", quoted);
    }
    return buffer_take(&command);
}

static void advise_grant(const struct hint_basis *basis, const struct decision *decision,
                         struct hint *hint)
{
    if (hint->verdict == VERDICT_DENIED) {
        choose_rules_against_denials(basis, decision, &hint->rules);
    } else {
        AUTO_FREE char *rule = choose_rule(basis, decision);
        text_list_add(&hint->rules, rule);
    }
    hint->command = spell_command(&hint->rules);

    struct address literal;
    const bool is_named = !address_parse(decision->endpoint.host, &literal);
    if (hint->verdict == VERDICT_PRIVATE && is_named && decision->judged.known &&
        policy_looks_fake(&decision->judged.address))
        hint->advice = text_copy("a VPN client seems to have made that address up; `yard doctor` "
                                 "has the fix for all hosts");
    else if (hint->verdict == VERDICT_DENIED && decision->endpoint.port == RULE_ANY_PORT &&
             basis->policy.mode == POLICY_ALLOWLIST)
        hint->advice = text_copy(PORT_REMINDER);
}

static char *advise_mode(const struct hint_basis *basis, const struct decision *decision)
{
    if (basis->plan->enforced.widest_mode == POLICY_NONE)
        return text_copy("your own config.yaml enforces that mode");
    AUTO_FREE char *rule = choose_rule(basis, decision);
    const bool needs_reminder = decision->endpoint.port == RULE_ANY_PORT && rule[0] != '@';
    return text_format("in yard.yaml, set network.mode to allowlist and add \"%s\" to "
                       "network.allow, then run `yard trust`%s",
                       rule, needs_reminder ? "; " PORT_REMINDER : "");
}

static char *advise_host_port(const struct hint_basis *basis, const struct decision *decision)
{
    const uint16_t port = decision->endpoint.port;
    const bool is_listed = port_list_has(&basis->plan->network.host_ports, port);
    if (is_listed)
        return text_format("connect to " GUEST_HOST_NAME ":%u instead", port);
    AUTO_FREE char *listing =
        text_format("add %u to network.hostPorts in yard.yaml, then run `yard trust`", port);
    if (decision_is_for_host_port(decision))
        return text_copy(listing);
    return text_format("%s, and connect to " GUEST_HOST_NAME ":%u instead", listing, port);
}

struct hint hint_for(const struct hint_basis *basis, const struct decision *decision)
{
    const struct port_list *host_ports =
        basis->is_cut_off ? NULL : &basis->plan->network.host_ports;
    struct hint hint = {.verdict = decision_judge_again(decision, &basis->policy, host_ports)};
    const enum policy_cure cure = policy_verdict_cure(hint.verdict);
    if (cure != CURE_NONE && basis->is_cut_off)
        hint.advice = text_copy("run it without `--network none`");
    else if (cure == CURE_GRANT)
        advise_grant(basis, decision, &hint);
    else if (cure == CURE_MODE)
        hint.advice = advise_mode(basis, decision);
    else if (cure == CURE_HOST_PORT)
        hint.advice = advise_host_port(basis, decision);
    else if (policy_verdict_advice(hint.verdict))
        hint.advice = text_copy(policy_verdict_advice(hint.verdict));
    return hint;
}

void hint_free(struct hint *hint)
{
    text_list_free(&hint->rules);
    free(hint->command);
    free(hint->advice);
    *hint = (struct hint){0};
}
