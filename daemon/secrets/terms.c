#include "daemon/secrets/terms.h"

#include "common/os/environment.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "provision/authority.h"
#include "provision/certificates.h"
#include "store/secrets.h"

/* Adds it to the list if it is defined, with or without its value. */
static int add_secret(const struct plan *plan, const char *name, enum values_effort effort,
                      struct secret_list *list, struct error *error)
{
    AUTO_SECRET struct secret secret = {0};
    const int found = secrets_read(name, &secret, error);
    if (found == 0) {
        error_set(error, ERROR_CONFIG, "the config names the secret %s, which is not defined",
                  name);
        return error_hint(error, "define it with `yard secret set %s --host HOST`", name);
    }
    if (found < 0)
        return -1;
    const int result = values_fill(&secret, effort, &plan->shares, error);
    secret_list_take(list, &secret);
    return result;
}

static int add_secrets(const struct plan *plan, enum values_effort effort, struct secret_list *list,
                       struct error *error)
{
    int result = 0;
    struct error later;
    for (size_t i = 0; i < plan->secrets.count; i++)
        if (add_secret(plan, plan->secrets.items[i], effort, list, result ? &later : error) < 0)
            result = -1;
    return result;
}

static bool has_secret(const struct secret_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (text_equal(list->items[i].name, name))
            return true;
    return false;
}

static void add_vanished(const struct plan *plan, const struct secret_list *earlier,
                         struct secret_list *list)
{
    for (size_t i = 0; i < earlier->count; i++) {
        const char *name = earlier->items[i].name;
        if (!text_list_has(&plan->secrets, name) || has_secret(list, name))
            continue;
        json_auto_t *description = secret_describe(&earlier->items[i]);
        AUTO_SECRET struct secret secret = {0};
        struct error ignored;
        if (secret_from_json(description, &secret, &ignored) == 0)
            secret_list_take(list, &secret);
    }
}

int terms_gather(const struct plan *plan, const struct text_list *environment,
                 const struct broker_terms *earlier, struct broker_terms *terms,
                 struct error *error)
{
    http_rules_copy(&terms->http, &plan->network.http);
    const int result = add_secrets(plan, VALUES_AT_HAND, &terms->secrets, error);
    add_vanished(plan, &earlier->secrets, &terms->secrets);
    if (!terms->secrets.count && !terms->http.count)
        return result;
    terms->roots = certificates_of_host(environment_get(environment, "SSL_CERT_FILE"));
    struct error later;
    return authority_obtain(&plan->project, terms, result ? &later : error) < 0 ? -1 : result;
}

int terms_read_secrets(const struct plan *plan, enum values_effort effort, struct error *error)
{
    AUTO_SECRETS struct secret_list secrets = {0};
    return add_secrets(plan, effort, &secrets, error);
}

void terms_list_secrets(const struct plan *plan, struct secret_list *list)
{
    for (size_t i = 0; i < plan->secrets.count; i++) {
        AUTO_SECRET struct secret secret = {0};
        struct error ignored;
        if (secrets_read(plan->secrets.items[i], &secret, &ignored) > 0)
            secret_list_take(list, &secret);
    }
}

void terms_add_placeholders(const struct plan *plan, struct text_list *variables)
{
    AUTO_SECRETS struct secret_list secrets = {0};
    terms_list_secrets(plan, &secrets);
    for (size_t i = 0; i < secrets.count; i++)
        environment_set(variables, secrets.items[i].name, secrets.items[i].placeholder);
}

json_t *terms_placeholders(const struct plan *plan)
{
    AUTO_SECRETS struct secret_list secrets = {0};
    terms_list_secrets(plan, &secrets);
    json_t *placeholders = json_object();
    for (size_t i = 0; i < secrets.count; i++) {
        const struct secret *secret = &secrets.items[i];
        json_object_set_new(placeholders, secret->name, json_string(secret->placeholder));
        if (secret->source == SECRET_VARIABLE)
            json_object_set_new(placeholders, secret->origin, json_string(secret->placeholder));
    }
    return placeholders;
}

static bool is_listed(const struct rule *host, const struct policy *policy)
{
    for (size_t i = 0; i < policy->count; i++) {
        const struct rule *listed = &policy->entries[i].rule;
        const bool shares_a_name = text_equal(listed->name, host->name) ||
                                   rule_covers_name(listed, host->name) ||
                                   rule_covers_name(host, listed->name);
        if (shares_a_name && (host->bare || rule_covers_port(listed, host->spans[0].first)))
            return true;
    }
    return text_equal(host->name, GUEST_HOST_NAME);
}

static bool has_listed_host(const struct secret *secret, const struct policy *policy)
{
    for (size_t i = 0; i < secret->hosts.count; i++) {
        struct rule host;
        struct error ignored;
        if (rule_parse(secret->hosts.items[i], &host, &ignored) == 0 && is_listed(&host, policy))
            return true;
    }
    return false;
}

void terms_list_misgivings(const struct plan *plan, struct text_list *sentences)
{
    const struct http_rules *http = &plan->network.http;
    if (plan->network.mode != POLICY_ALLOWLIST || (!plan->secrets.count && !http->count))
        return;
    AUTO_SECRETS struct secret_list secrets = {0};
    AUTO_POLICY struct policy policy = {0};
    terms_list_secrets(plan, &secrets);
    plan_fill_policy(plan, &policy);
    for (size_t i = 0; i < secrets.count; i++)
        if (!has_listed_host(&secrets.items[i], &policy))
            text_list_add_format(sentences, "the secret %s is for %s, which network.allow lacks",
                                 secrets.items[i].name, secrets.items[i].hosts.items[0]);
    for (size_t i = 0; i < http->count; i++) {
        AUTO_FREE char *host = rule_text(&http->items[i].host);
        if (!is_listed(&http->items[i].host, &policy))
            text_list_add_format(sentences,
                                 "network.http has a rule for %s, which network.allow lacks", host);
    }
}
