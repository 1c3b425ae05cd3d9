#include "model/grant.h"

#include <stdlib.h>
#include <string.h>

#include "common/text.h"

/* Copies the rule. */
static void append(struct grant_list *list, struct grant grant)
{
    grant.rule = text_copy(grant.rule);
    list->items = memory_resize(list->items, list->count + 1, sizeof(grant));
    list->items[list->count++] = grant;
}

static void take_out(struct grant_list *list, size_t index)
{
    free(list->items[index].rule);
    list->count--;
    memmove(&list->items[index], &list->items[index + 1],
            (list->count - index) * sizeof(*list->items));
}

static bool contradict(const char *denial, const char *allowance)
{
    struct rule denied, allowed;
    struct error ignored;
    if (rule_parse(denial, &denied, &ignored) < 0 || rule_parse(allowance, &allowed, &ignored) < 0)
        return false;
    const bool same_name = denied.kind == allowed.kind && text_equal(denied.name, allowed.name);
    const bool same_range = denied.range.prefix == allowed.range.prefix &&
                            address_equal(&denied.range.base, &allowed.range.base);
    const bool same_port = denied.bare || rule_covers_port(&allowed, denied.spans[0].first);
    return same_name && same_range && same_port;
}

bool grant_is_replaced(const struct grant *old, const char *rule, bool allow)
{
    if (text_equal(old->rule, rule))
        return true;
    if (old->allow == allow)
        return false;
    return allow ? contradict(old->rule, rule) : contradict(rule, old->rule);
}

void grant_list_set(struct grant_list *list, const char *rule, bool allow, int64_t until)
{
    for (size_t i = list->count; i-- > 0;)
        if (grant_is_replaced(&list->items[i], rule, allow))
            take_out(list, i);
    append(list, (struct grant){.rule = (char *)rule, .allow = allow, .until = until});
}

void grant_list_approve(struct grant_list *list, const char *rule, int64_t until)
{
    grant_list_set(list, rule, true, until);
    list->items[list->count - 1].public_only = true;
}

bool grant_list_remove(struct grant_list *list, const char *rule)
{
    const size_t before = list->count;
    for (size_t i = list->count; i-- > 0;)
        if (text_equal(list->items[i].rule, rule))
            take_out(list, i);
    return list->count != before;
}

bool grant_list_expire(struct grant_list *list, int64_t now)
{
    const size_t before = list->count;
    for (size_t i = list->count; i-- > 0;)
        if (list->items[i].until && list->items[i].until <= now)
            take_out(list, i);
    return list->count != before;
}

int64_t grant_list_next_end(const struct grant_list *list)
{
    int64_t next = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].until && (!next || list->items[i].until < next))
            next = list->items[i].until;
    return next;
}

static enum policy_effect effect_of(const struct grant *grant)
{
    if (!grant->allow)
        return POLICY_DENY;
    return grant->public_only ? POLICY_ALLOW_PUBLIC : POLICY_ALLOW;
}

void grant_list_add_to_policy(const struct grant_list *list, struct policy *policy)
{
    /* Each rule was checked when it was granted, or read. */
    struct error ignored;
    for (size_t i = 0; i < list->count; i++)
        policy_add(policy, list->items[i].rule, effect_of(&list->items[i]), &ignored);
}

void grant_list_copy(struct grant_list *to, const struct grant_list *from)
{
    *to = (struct grant_list){0};
    for (size_t i = 0; i < from->count; i++)
        append(to, from->items[i]);
}

bool grant_list_equal(const struct grant_list *a, const struct grant_list *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        const struct grant *first = &a->items[i], *second = &b->items[i];
        if (!text_equal(first->rule, second->rule) || effect_of(first) != effect_of(second) ||
            first->until != second->until)
            return false;
    }
    return true;
}

void grant_list_free(struct grant_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].rule);
    free(list->items);
    *list = (struct grant_list){0};
}

json_t *grant_list_to_json(const struct grant_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const struct grant *grant = &list->items[i];
        json_t *item = json_pack("{ss sb sI}", "rule", grant->rule, "allow", grant->allow, "until",
                                 (json_int_t)grant->until);
        if (grant->public_only)
            json_object_set_new(item, "public_only", json_true());
        json_array_append_new(array, item);
    }
    return array;
}

int grant_list_from_json(const json_t *array, struct grant_list *list, struct error *error)
{
    if (!json_is_array(array))
        return error_fail(error, "it has no list of grants");
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text;
        int allow;
        json_int_t until;
        struct rule rule;
        if (json_unpack(json_array_get(array, i), "{ss sb sI}", "rule", &text, "allow", &allow,
                        "until", &until) < 0)
            return error_fail(error, "entry %zu is not a grant", i + 1);
        if (rule_parse(text, &rule, error) < 0)
            return error_wrap(error, "entry %zu", i + 1);
        const bool public_only = json_flag(json_array_get(array, i), "public_only");
        append(list, (struct grant){(char *)text, allow, public_only, until});
    }
    return 0;
}
