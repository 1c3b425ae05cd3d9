#include "model/suggestion.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/protocol/channel.h"
#include "common/text.h"

struct work {
    const struct hint_basis *basis;
    struct policy policy;        /* the present one, in a mode that has an allow list */
    struct rule_choices written; /* the config's own allow list */
    struct suggestion *suggestion;
};

/* Takes over `item.rule`. A rule that several destinations need is new if one of them is. */
static void add(struct suggestion *suggestion, struct suggested_rule item)
{
    for (size_t i = 0; i < suggestion->count; i++) {
        struct suggested_rule *earlier = &suggestion->items[i];
        if (!text_equal(earlier->rule, item.rule))
            continue;
        if (item.standing != SUGGESTION_UNUSED && item.standing > earlier->standing) {
            earlier->standing = item.standing;
            earlier->verdict = item.verdict;
        }
        free(item.rule);
        return;
    }
    suggestion->items = memory_resize(suggestion->items, suggestion->count + 1, sizeof(item));
    suggestion->items[suggestion->count++] = item;
}

/* The guest chooses what it asks for, so asking must not put the host itself on a list. */
static enum suggestion_standing standing_of(enum policy_verdict verdict)
{
    switch (verdict) {
    case VERDICT_ALLOWED:
        return SUGGESTION_IN_USE;
    case VERDICT_UNLISTED:
    case VERDICT_PRIVATE:
        return SUGGESTION_NEW;
    default:
        return SUGGESTION_WITHHELD;
    }
}

static char *choose_rule(const struct work *work, const struct decision *decision)
{
    const char *word = rule_choices_best(&work->written, decision);
    if (!word)
        word = rule_choices_best(&work->basis->sets, decision);
    return word ? text_copy(word) : decision_own_rule(decision);
}

static void consider(const struct work *work, const struct decision *decision)
{
    const enum policy_verdict verdict =
        decision_judge_again(decision, &work->policy, &work->basis->plan->network.host_ports);
    if (verdict != VERDICT_ALLOWED && policy_verdict_cure(verdict) == CURE_NONE)
        return;
    struct suggested_rule item = {.standing = standing_of(verdict), .verdict = verdict};
    if (decision_is_for_host_port(decision)) {
        item.host_port = decision->endpoint.port;
        item.rule = text_format(GUEST_HOST_NAME ":%u", item.host_port);
    } else if (item.standing == SUGGESTION_WITHHELD) {
        item.rule = decision_own_rule(decision);
    } else {
        item.rule = choose_rule(work, decision);
    }
    add(work->suggestion, item);
}

/* The rule for any connection to a name lets the VM look that name up. */
static bool is_look_up_for_a_connection(const struct decision *decision,
                                        const struct decision *decisions, size_t count)
{
    for (size_t i = 0; decision->endpoint.port == RULE_ANY_PORT && i < count; i++)
        if (decisions[i].endpoint.port != RULE_ANY_PORT &&
            text_equal(decisions[i].endpoint.host, decision->endpoint.host))
            return true;
    return false;
}

static void add_unused(struct suggestion *suggestion, const struct plan_network *network)
{
    for (size_t i = 0; i < network->allow.count; i++)
        add(suggestion, (struct suggested_rule){.rule = text_copy(network->allow.items[i]),
                                                .standing = SUGGESTION_UNUSED});
    for (size_t i = 0; i < network->host_ports.count; i++) {
        const uint16_t port = network->host_ports.items[i];
        add(suggestion, (struct suggested_rule){.rule = text_format(GUEST_HOST_NAME ":%u", port),
                                                .host_port = port,
                                                .standing = SUGGESTION_UNUSED});
    }
}

static int compare_rules(const void *a, const void *b)
{
    const struct suggested_rule *first = a, *second = b;
    return strcmp(first->rule, second->rule);
}

void suggestion_make(const struct hint_basis *basis, const struct decision *decisions, size_t count,
                     struct suggestion *suggestion)
{
    const struct plan_network *network = &basis->plan->network;
    struct work work = {.basis = basis, .suggestion = suggestion};
    policy_copy(&work.policy, &basis->policy);
    work.policy.mode = MAX(work.policy.mode, POLICY_ALLOWLIST);
    for (size_t i = 0; i < network->allow.count; i++)
        rule_choices_add(&work.written, basis->plan, network->allow.items[i]);

    for (size_t i = 0; i < count; i++) {
        struct decision decision = decisions[i];
        if (policy_verdict_is_obstacle(decision.verdict))
            decision.verdict = VERDICT_ALLOWED;
        if (!is_look_up_for_a_connection(&decision, decisions, count))
            consider(&work, &decision);
    }
    add_unused(suggestion, network);
    if (suggestion->count)
        qsort(suggestion->items, suggestion->count, sizeof(*suggestion->items), compare_rules);
    policy_free(&work.policy);
    rule_choices_free(&work.written);
}

void suggestion_free(struct suggestion *suggestion)
{
    for (size_t i = 0; i < suggestion->count; i++)
        free(suggestion->items[i].rule);
    free(suggestion->items);
    *suggestion = (struct suggestion){0};
}

json_t *suggestion_to_json(const struct suggestion *suggestion)
{
    static const char *const standing_names[] = {
        [SUGGESTION_IN_USE] = "in-use",
        [SUGGESTION_NEW] = "new",
        [SUGGESTION_WITHHELD] = "withheld",
        [SUGGESTION_UNUSED] = "unused",
    };
    json_t *list = json_array();
    for (size_t i = 0; i < suggestion->count; i++) {
        const struct suggested_rule *item = &suggestion->items[i];
        const bool is_refused = item->verdict != VERDICT_ALLOWED;
        json_t *object = json_object();
        json_object_set_new(object, "rule", json_string(item->rule));
        json_object_set_new(object, "host_port",
                            item->host_port ? json_integer(item->host_port) : json_null());
        json_object_set_new(object, "standing", json_string(standing_names[item->standing]));
        json_object_set_new(object, "reason",
                            is_refused ? json_string(policy_verdict_text(item->verdict))
                                       : json_null());
        json_array_append_new(list, object);
    }
    return list;
}
