/* `yard secret`. No answer ever has a value. */
#include <stdlib.h>

#include "common/secrets/secret_source.h"
#include "common/secrets/secret_value.h"
#include "common/text.h"
#include "config/config.h"
#include "daemon/control/operations.h"
#include "daemon/control/request/planning.h"
#include "daemon/secrets/values.h"
#include "store/audit.h"
#include "store/secrets.h"

/* Those that the trusted config names. A proposal counts for nothing here. */
static void list_named(struct request *request, struct text_list *names)
{
    AUTO_TRUSTED struct trusted trusted = {0};
    struct error ignored;
    if (request_locate(request, &ignored) < 0)
        return;
    if (request->vm && trusted_read(&request->project, &trusted, &ignored) < 0)
        return;
    AUTO_PLAN struct plan *plan =
        config_plan(&request->project, &trusted, &request->task, &ignored);
    if (plan)
        text_list_add_all(names, &plan->secrets);
}

static json_t *describe(const char *name, const struct text_list *named)
{
    AUTO_SECRET struct secret secret = {0};
    struct error error = {.message = "it has just been removed"};
    if (secrets_read(name, &secret, &error) <= 0)
        return json_pack("{so so}", "name", json_printable(name), "problem",
                         json_printable(error.message));
    json_t *description = secret_describe(&secret);
    const bool is_at_hand = values_fill(&secret, VALUES_AT_HAND, NULL, &error) == 0;
    json_object_set_new(description, "at_hand", json_boolean(is_at_hand));
    json_object_set_new(description, "named", json_boolean(text_list_has(named, name)));
    return description;
}

static int list(struct request *request)
{
    AUTO_TEXT_LIST struct text_list names = {0};
    AUTO_TEXT_LIST struct text_list named = {0};
    secrets_list_names(&names);
    list_named(request, &named);
    json_t *secrets = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(secrets, describe(names.items[i], &named));
    return json_object_set_new(request->result, "secrets", secrets);
}

static int take_value(struct request *request, struct secret *secret, struct error *error)
{
    AUTO_BUFFER struct buffer bytes = {0};
    buffer_add_text(&bytes, json_text(request->message, "value"));
    AUTO_FREE char *value = secret_value_clean(&bytes, error);
    secret_set_value(secret, value);
    return value ? 0 : error_wrap(error, "%s", secret->name);
}

/* Programs in the VM have the old placeholder, so it stays while it still fits. */
static int choose_placeholder(struct secret *secret, bool *is_new, struct error *error)
{
    AUTO_SECRET struct secret old = {0};
    const int found = secrets_read(secret->name, &old, error);
    if (found < 0)
        return -1;
    const bool fits = found && secret_value_is_shaped_like(secret->value, old.placeholder);
    *is_new = found && !fits;
    free(secret->placeholder);
    secret->placeholder =
        fits ? text_copy(old.placeholder) : secret_value_make_placeholder(secret->value);
    return 0;
}

/* Each start checks the rest of what its own VM has. */
static int take_file(struct request *request, struct secret *secret, struct error *error)
{
    AUTO_SHARES struct share_list folders = {0};
    AUTO_PROJECTS struct project_list projects = project_list();
    struct error ignored;
    for (size_t i = 0; i < projects.count; i++)
        if (*projects.items[i].path)
            share_list_add(&folders, projects.items[i].path, true);
    if (request_locate(request, &ignored) == 0)
        share_list_add(&folders, request->project.path, true);
    secret_set_value(secret, NULL);
    if (values_fill(secret, VALUES_AT_HAND, &folders, error) < 0)
        return error_hint(error, "nothing was changed");
    return 0;
}

static int set(struct request *request, struct error *error)
{
    AUTO_SECRET struct secret secret = {0};
    if (secret_from_json(request->message, &secret, error) < 0)
        return -1;
    if ((secret.source == SECRET_FILE ? take_file : take_value)(request, &secret, error) < 0)
        return -1;
    bool has_new_placeholder;
    if (choose_placeholder(&secret, &has_new_placeholder, error) < 0)
        return -1;
    if (secrets_write(&secret, error) < 0)
        return -1;
    values_hold(&secret);
    audit_record(
        NULL, "secret-set",
        json_pack("{ss so}", "secret", secret.name, "hosts", text_list_to_json(&secret.hosts)));
    planning_renew_secrets(request);
    if (has_new_placeholder)
        task_report(&request->task, TASK_NOTICE,
                    "the new value has another shape, so %s has a new placeholder; start again "
                    "whatever in a VM has the old one",
                    secret.name);
    return json_object_set_new(request->result, "secret", secret_describe(&secret));
}

static int supply(struct request *request, const char *name, struct error *error)
{
    AUTO_SECRET struct secret secret = {0};
    const int found = secrets_read(name, &secret, error);
    if (found < 0)
        return -1;
    if (!found || !secret_source_needs_asking(secret.source))
        return error_set(error, ERROR_USAGE, "%s is no secret from a variable or a command", name);
    if (take_value(request, &secret, error) < 0)
        return -1;
    values_hold(&secret);
    planning_renew_secrets(request);
    return 0;
}

static int remove_secret(const struct request *request, const char *name, struct error *error)
{
    if (secrets_remove(name, error) < 0)
        return -1;
    values_forget(name);
    audit_record(NULL, "secret-remove", json_pack("{ss}", "secret", name));
    planning_renew_secrets(request);
    return 0;
}

int operation_secret(struct request *request, struct error *error)
{
    const char *action = json_text(request->message, "action");
    const char *name = json_text(request->message, "name");
    if (text_equal(action, "ls"))
        return list(request);
    if (secret_check_name(name, error) < 0)
        return -1;
    if (text_equal(action, "set"))
        return set(request, error);
    if (text_equal(action, "supply"))
        return supply(request, name, error);
    if (text_equal(action, "rm"))
        return remove_secret(request, name, error);
    return error_set(error, ERROR_USAGE, "\"%s\" is not one of set, ls, rm, supply", action);
}
