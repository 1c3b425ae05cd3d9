#include "model/broker_terms.h"

#include <stdlib.h>

#include "common/buffer.h"
#include "common/json.h"
#include "common/text.h"

bool broker_terms_open_host(const struct broker_terms *terms, const struct endpoint *endpoint)
{
    for (size_t i = 0; i < terms->secrets.count; i++)
        if (secret_may_go_to(&terms->secrets.items[i], endpoint))
            return true;
    return http_rules_narrow(&terms->http, endpoint);
}

static void list_host(const struct rule *rule, struct text_list *names, struct port_list *ports)
{
    AUTO_FREE char *name = text_format("%s%s", rule->kind == RULE_WILDCARD ? "*." : "", rule->name);
    text_list_add_once(names, name);
    for (size_t i = 0; i < rule->span_count; i++)
        if (!port_list_has(ports, rule->spans[i].first))
            port_list_add(ports, rule->spans[i].first);
}

void broker_terms_list_hosts(const struct broker_terms *terms, struct text_list *names,
                             struct port_list *ports)
{
    for (size_t i = 0; i < terms->secrets.count; i++) {
        const struct text_list *hosts = &terms->secrets.items[i].hosts;
        struct rule rule;
        struct error ignored;
        for (size_t j = 0; j < hosts->count; j++)
            if (rule_parse(hosts->items[j], &rule, &ignored) == 0)
                list_host(&rule, names, ports);
    }
    for (size_t i = 0; i < terms->http.count; i++)
        list_host(&terms->http.items[i].host, names, ports);
}

char *broker_terms_of_host(const struct broker_terms *terms, const struct endpoint *endpoint)
{
    struct buffer text = {0};
    for (size_t i = 0; i < terms->secrets.count; i++)
        if (secret_may_go_to(&terms->secrets.items[i], endpoint))
            buffer_printf(&text, "%s\n", terms->secrets.items[i].name);
    for (size_t i = 0; i < terms->http.count; i++) {
        if (!http_rule_narrows(&terms->http.items[i], endpoint))
            continue;
        AUTO_FREE char *rule = http_rule_text(&terms->http.items[i]);
        buffer_printf(&text, "%s\n", rule);
    }
    return buffer_take(&text);
}

json_t *broker_terms_to_json(const struct broker_terms *terms)
{
    json_t *secrets = json_array();
    for (size_t i = 0; i < terms->secrets.count; i++)
        json_array_append_new(secrets, secret_to_json(&terms->secrets.items[i]));
    return json_pack("{so so ss* ss* ss*}", "secrets", secrets, "http",
                     http_rules_to_json(&terms->http), "key", terms->authority_key, "certificate",
                     terms->authority_certificate, "roots", terms->roots);
}

static char *copy_optional(const json_t *object, const char *key)
{
    return json_at(object, key) ? text_copy(json_text(object, key)) : NULL;
}

bool broker_terms_from_json(const json_t *object, struct broker_terms *terms)
{
    const json_t *secrets = json_at(object, "secrets");
    for (size_t i = 0; i < json_array_size(secrets); i++) {
        AUTO_SECRET struct secret secret = {0};
        struct error ignored;
        if (secret_from_json(json_array_get(secrets, i), &secret, &ignored) < 0)
            return false;
        secret_list_take(&terms->secrets, &secret);
    }
    terms->authority_key = copy_optional(object, "key");
    terms->authority_certificate = copy_optional(object, "certificate");
    terms->roots = copy_optional(object, "roots");
    return http_rules_add_json(&terms->http, json_at(object, "http"));
}

void broker_terms_copy(struct broker_terms *to, const struct broker_terms *from)
{
    json_auto_t *object = broker_terms_to_json(from);
    *to = (struct broker_terms){0};
    broker_terms_from_json(object, to);
}

bool broker_terms_equal(const struct broker_terms *a, const struct broker_terms *b)
{
    json_auto_t *first = broker_terms_to_json(a);
    json_auto_t *second = broker_terms_to_json(b);
    return json_equal(first, second);
}

void broker_terms_free(struct broker_terms *terms)
{
    secret_list_free(&terms->secrets);
    http_rules_free(&terms->http);
    free(terms->authority_key);
    free(terms->authority_certificate);
    free(terms->roots);
    *terms = (struct broker_terms){0};
}
