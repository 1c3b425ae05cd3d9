#include "daemon/secrets/terms.h"

#include "common/os/environment.h"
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

int terms_gather(const struct plan *plan, const struct text_list *environment,
                 struct broker_terms *terms, struct error *error)
{
    http_rules_copy(&terms->http, &plan->network.http);
    const int result = add_secrets(plan, VALUES_AT_HAND, &terms->secrets, error);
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

static bool has_listed_host(const struct secret *secret, const struct policy *policy)
{
    for (size_t i = 0; i < secret->hosts.count; i++) {
        struct rule rule;
        struct error ignored;
        rule_parse(secret->hosts.items[i], &rule, &ignored);
        if (rule.kind == RULE_WILDCARD ||
            policy_check_name(policy, rule.name, RULE_ANY_PORT) == VERDICT_ALLOWED)
            return true;
    }
    return false;
}

void terms_list_misgivings(const struct plan *plan, struct text_list *sentences)
{
    AUTO_SECRETS struct secret_list secrets = {0};
    AUTO_POLICY struct policy policy = {0};
    terms_list_secrets(plan, &secrets);
    if (secrets.count)
        plan_fill_policy(plan, &policy);
    for (size_t i = 0; i < secrets.count && policy.mode == POLICY_ALLOWLIST; i++)
        if (!has_listed_host(&secrets.items[i], &policy))
            text_list_add_format(sentences, "the secret %s is for %s, which network.allow lacks",
                                 secrets.items[i].name, secrets.items[i].hosts.items[0]);
}
