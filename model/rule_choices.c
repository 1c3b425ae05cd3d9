#include "model/rule_choices.h"

#include <stdlib.h>

#include "common/text.h"

struct rule_choice {
    char *word;
    struct policy policy; /* an allow list of only that word */
};

/* From the worst to the best. */
enum fit {
    FIT_NONE,
    FIT_AMONG_OTHERS,
    FIT_BY_NAME,
};

/* Every rule was checked on its way into the plan. */
static void add_rules(struct policy *policy, const struct plan *plan, const char *word)
{
    struct error ignored;
    if (word[0] != '@') {
        policy_add(policy, word, POLICY_ALLOW, &ignored);
        return;
    }
    for (size_t i = 0; i < plan->network.sets.count; i++) {
        const struct rule_set *set = &plan->network.sets.items[i];
        for (size_t j = 0; text_equal(set->name, word + 1) && j < set->rules.count; j++)
            policy_add(policy, set->rules.items[j], POLICY_ALLOW, &ignored);
    }
}

void rule_choices_add(struct rule_choices *choices, const struct plan *plan, const char *word)
{
    struct rule_choice choice = {.word = text_copy(word), .policy.mode = POLICY_ALLOWLIST};
    struct error ignored;
    add_rules(&choice.policy, plan, word);
    for (size_t i = 0; i < plan->network.fake_addresses.count; i++)
        policy_add_fake_range(&choice.policy, plan->network.fake_addresses.items[i], &ignored);
    choices->items = memory_resize(choices->items, choices->count + 1, sizeof(choice));
    choices->items[choices->count++] = choice;
}

static enum fit fit_of(const struct policy *policy, const struct decision *decision,
                       const struct judged_address *judged)
{
    enum fit fit = FIT_NONE;
    for (size_t i = 0; i < policy->count && fit != FIT_BY_NAME; i++) {
        const struct rule *rule = &policy->entries[i].rule;
        if (!rule_covers_port(rule, decision->endpoint.port))
            continue;
        if (rule_covers_name(rule, decision->endpoint.host))
            fit = rule->kind == RULE_NAME ? FIT_BY_NAME : FIT_AMONG_OTHERS;
        else if (judged->known && rule_covers_address(rule, &judged->address))
            fit = FIT_AMONG_OTHERS;
    }
    /* To cover a host is not always to open it: a wildcard opens no private address. */
    if (fit != FIT_NONE && decision_judge_again(decision, policy, NULL) != VERDICT_ALLOWED)
        return FIT_NONE;
    return fit;
}

const char *rule_choices_best(const struct rule_choices *choices, const struct decision *decision)
{
    const struct judged_address judged = decision_address(decision);
    const struct rule_choice *best = NULL;
    enum fit best_fit = FIT_NONE;
    for (size_t i = 0; i < choices->count; i++) {
        const struct rule_choice *choice = &choices->items[i];
        const enum fit fit = fit_of(&choice->policy, decision, &judged);
        const bool is_smaller = best && choice->policy.count < best->policy.count;
        if (fit > best_fit || (fit == best_fit && is_smaller)) {
            best = choice;
            best_fit = fit;
        }
    }
    return best ? best->word : NULL;
}

void rule_choices_free(struct rule_choices *choices)
{
    for (size_t i = 0; i < choices->count; i++) {
        free(choices->items[i].word);
        policy_free(&choices->items[i].policy);
    }
    free(choices->items);
    *choices = (struct rule_choices){0};
}
