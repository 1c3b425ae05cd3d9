#include "model/http_rule.h"

#include <stdlib.h>

#include "common/buffer.h"
#include "common/json.h"
#include "common/text.h"

/* The hosts and ports that it narrows, as an ordinary rule. */
static struct rule reach_of(const struct http_rule *rule)
{
    struct rule reach = rule->host;
    if (reach.bare) {
        reach.spans[0] = (struct rule_span){1, UINT16_MAX};
        reach.span_count = 1;
    }
    return reach;
}

bool http_rule_narrows(const struct http_rule *rule, const struct endpoint *endpoint)
{
    return rule_covers_name(&rule->host, endpoint->host) &&
           (rule->host.bare || rule_covers_port(&rule->host, endpoint->port));
}

bool http_rules_narrow(const struct http_rules *rules, const struct endpoint *endpoint)
{
    for (size_t i = 0; i < rules->count; i++)
        if (http_rule_narrows(&rules->items[i], endpoint))
            return true;
    return false;
}

static bool permits(const struct http_rule *rule, const char *method, const char *path)
{
    if (!text_list_has(&rule->methods, method) && !text_list_has(&rule->methods, HTTP_ANY_METHOD))
        return false;
    for (size_t i = 0; i < rule->paths.count; i++)
        if (http_path_matches(rule->paths.items[i], path))
            return true;
    return false;
}

bool http_rules_permit(const struct http_rules *rules, const struct endpoint *endpoint,
                       const char *method, const char *path)
{
    for (size_t i = 0; i < rules->count; i++)
        if (http_rule_narrows(&rules->items[i], endpoint) &&
            permits(&rules->items[i], method, path))
            return true;
    return false;
}

static void add_items(struct buffer *text, const struct text_list *items)
{
    for (size_t i = 0; i < items->count; i++)
        buffer_printf(text, "%s%s", i ? ", " : "", items->items[i]);
}

char *http_rule_text(const struct http_rule *rule)
{
    AUTO_FREE char *host = rule_text(&rule->host);
    struct buffer text = {0};
    buffer_printf(&text, "{host: %s, methods: [", host);
    add_items(&text, &rule->methods);
    buffer_add_text(&text, "], paths: [");
    add_items(&text, &rule->paths);
    buffer_add_text(&text, "]}");
    return buffer_take(&text);
}

static bool covers_hosts(const struct http_rule *rule, const struct http_rule *other)
{
    const struct rule reach = reach_of(rule), other_reach = reach_of(other);
    return rule_covers_rule(&reach, &other_reach);
}

static bool may_share_a_host(const struct http_rule *a, const struct http_rule *b)
{
    return text_equal(a->host.name, b->host.name) || rule_covers_name(&a->host, b->host.name) ||
           rule_covers_name(&b->host, a->host.name);
}

static bool has_all(const struct text_list *list, const struct text_list *items, const char *any)
{
    for (size_t i = 0; i < items->count; i++)
        if (!text_list_has(list, items->items[i]) && !text_list_has(list, any))
            return false;
    return true;
}

static bool stays_narrowed(const struct http_rule *old, const struct http_rules *after)
{
    for (size_t i = 0; i < after->count; i++)
        if (covers_hosts(&after->items[i], old))
            return true;
    return false;
}

/* The first rule for a host only takes away. */
static bool permits_more(const struct http_rule *rule, const struct http_rules *before)
{
    bool was_narrowed = false;
    for (size_t i = 0; i < before->count; i++) {
        const struct http_rule *old = &before->items[i];
        if (covers_hosts(old, rule) && has_all(&old->methods, &rule->methods, HTTP_ANY_METHOD) &&
            has_all(&old->paths, &rule->paths, HTTP_ANY_PATH))
            return false;
        was_narrowed |= may_share_a_host(old, rule);
    }
    return was_narrowed;
}

void http_rules_describe_widening(const struct http_rules *before, const struct http_rules *after,
                                  struct text_list *sentences)
{
    for (size_t i = 0; i < before->count; i++) {
        AUTO_FREE char *host = rule_text(&before->items[i].host);
        AUTO_FREE char *sentence = text_format("the VM can ask %s for anything", host);
        if (!stays_narrowed(&before->items[i], after))
            text_list_add_once(sentences, sentence);
    }
    for (size_t i = 0; i < after->count; i++) {
        AUTO_FREE char *rule = http_rule_text(&after->items[i]);
        if (permits_more(&after->items[i], before))
            text_list_add_format(sentences, "the VM can make the requests of %s", rule);
    }
}

json_t *http_rules_to_json(const struct http_rules *rules)
{
    json_t *array = json_array();
    for (size_t i = 0; i < rules->count; i++) {
        const struct http_rule *rule = &rules->items[i];
        AUTO_FREE char *host = rule_text(&rule->host);
        json_array_append_new(array, json_pack("{ss so so}", "host", host, "methods",
                                               text_list_to_json(&rule->methods), "paths",
                                               text_list_to_json(&rule->paths)));
    }
    return array;
}

static void read_list(struct text_list *list, const json_t *array, const char *any)
{
    if (array)
        text_list_add_json(list, array);
    else
        text_list_add(list, any);
}

bool http_rules_add_json(struct http_rules *rules, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        struct http_rule rule = {0};
        struct error ignored;
        if (rule_parse(json_text(item, "host"), &rule.host, &ignored) < 0)
            return false;
        read_list(&rule.methods, json_at(item, "methods"), HTTP_ANY_METHOD);
        read_list(&rule.paths, json_at(item, "paths"), HTTP_ANY_PATH);
        rules->items = memory_resize(rules->items, rules->count + 1, sizeof(rule));
        rules->items[rules->count++] = rule;
    }
    return json_is_array(array);
}

void http_rules_copy(struct http_rules *to, const struct http_rules *from)
{
    json_auto_t *array = http_rules_to_json(from);
    *to = (struct http_rules){0};
    http_rules_add_json(to, array);
}

void http_rules_free(struct http_rules *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        text_list_free(&rules->items[i].methods);
        text_list_free(&rules->items[i].paths);
    }
    free(rules->items);
    *rules = (struct http_rules){0};
}
