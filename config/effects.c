/* What a plan's keys mean for the backend, for a running VM and for trust, as their rows state. */
#include "common/text.h"
#include "config/config.h"
#include "config/document.h"
#include "config/members.h"

static bool is_needless(const struct key *key, const json_t *value)
{
    if (!value)
        return true;
    if (key->type->kind == VALUE_SCALAR)
        return value_is(key->type, value, key->needless_value);
    return json_array_size(value) + json_object_size(value) == 0;
}

/* A default that a backend cannot honour is no demand: the plan's `limits` tell of it. */
bool config_unmet_demand(const struct plan *plan, unsigned capabilities,
                         struct config_demand *demand)
{
    json_auto_t *asked = plan->asked ? json_loads(plan->asked, 0, NULL) : NULL;
    for (const struct key *key = keys; key->name; key++) {
        if ((key->needs & capabilities) == key->needs)
            continue;
        const bool in_files = key_is_in_files(key);
        json_auto_t *value =
            in_files ? json_incref(document_get(asked, key)) : members_to_json(plan, key);
        if (is_needless(key, value))
            continue;
        *demand = (struct config_demand){.key = in_files ? key->name : key->variable,
                                         .capability = key->needs};
        return true;
    }
    return false;
}

/* The key itself, or the section that speaks for it. */
static const struct key *restart_row(const struct key *key)
{
    while (key->restart == RESTART_UNSTATED && key_section(key))
        key = key_section(key);
    return key;
}

static bool differs(const struct plan *a, const struct plan *b, const struct key *key)
{
    json_auto_t *first = members_to_json(a, key);
    json_auto_t *second = members_to_json(b, key);
    return (first || second) && !json_equal(first, second);
}

static bool applies_at_once(const struct key *key, unsigned capabilities)
{
    const enum key_restart restart = restart_row(key)->restart;
    return restart == RESTART_NOT_NEEDED ||
           (restart == RESTART_WITHOUT_HOST_EGRESS && (capabilities & CAPABILITY_HOST_EGRESS));
}

const char *config_restart_reason(const struct plan *running, const struct plan *wanted,
                                  unsigned capabilities)
{
    for (const struct key *key = keys; key->name; key++)
        if (!applies_at_once(key, capabilities) && differs(running, wanted, key))
            return restart_row(key)->name;
    return NULL;
}

static enum key_obeyed how_obeyed(const struct key *key, unsigned capabilities)
{
    if (key->protection.obeyed != OBEYED_AS_RESTART_SAYS)
        return key->protection.obeyed;
    return applies_at_once(key, capabilities) ? OBEYED_LIVE : OBEYED_FROM_START;
}

void config_each_excess(const struct config_standing *standing, const struct plan *asked,
                        config_excess_visitor *visit, void *context)
{
    const struct plan *const plans[] = {[OBEYED_FROM_START] = standing->started,
                                        [OBEYED_LIVE] = standing->live,
                                        [OBEYED_BY_EACH_REQUEST] = standing->trusted};
    for (const struct key *key = keys; key->name; key++) {
        const enum key_obeyed obeyed = how_obeyed(key, standing->capabilities);
        if (!key->protection.excess || plans[obeyed] == asked)
            continue;
        AUTO_TEXT_LIST struct text_list sentences = {0};
        key->protection.excess(plans[obeyed], asked, &sentences);
        for (size_t i = 0; i < sentences.count; i++) {
            const struct config_excess excess = {.key = key->name,
                                                 .sentence = sentences.items[i],
                                                 .needs_restart = obeyed == OBEYED_FROM_START};
            visit(context, &excess);
        }
    }
}

bool config_names_backend(const struct plan *plan)
{
    json_auto_t *asked = plan->asked ? json_loads(plan->asked, 0, NULL) : NULL;
    return text_equal(json_text(asked, "backend"), plan->selected_backend);
}

static bool has_item(const json_t *list, const json_t *item)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), item))
            return true;
    return false;
}

static void describe_new_items(const struct plan *before, const struct plan *after,
                               const struct key *key, struct text_list *sentences)
{
    json_auto_t *old_items = members_to_json(before, key);
    json_auto_t *items = members_to_json(after, key);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        if (has_item(old_items, item))
            continue;
        AUTO_FREE char *text = json_is_string(item) ? text_copy(json_string_value(item))
                                                    : json_dumps(item, JSON_ENCODE_ANY);
        text_list_add_format(sentences, "%s%s%s", key->widening.before_item, text,
                             key->widening.after_item);
    }
}

static void describe_change(const struct plan *before, const struct plan *after,
                            const struct key *key, struct text_list *sentences)
{
    json_auto_t *value = members_to_json(after, key);
    if (differs(before, after, key) && !value_is(key->type, value, key->widening.safe_value))
        text_list_add(sentences, key->widening.sentence);
}

void config_list_widenings(const struct plan *before, const struct plan *after,
                           struct text_list *sentences)
{
    for (const struct key *key = keys; key->name; key++) {
        if (key->widening.describe)
            key->widening.describe(before, after, sentences);
        else if (key->widening.before_item)
            describe_new_items(before, after, key, sentences);
        else if (key->widening.sentence)
            describe_change(before, after, key, sentences);
    }
}
