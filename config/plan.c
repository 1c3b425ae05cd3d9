/*
 * Makes a plan. The shipped sets, the user's config.yaml, the project's trusted config and the
 * caller's variables are merged as documents, in that order, and read into the struct. What follows
 * from them is then worked out on the struct alone.
 */
#include <stdlib.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "common/units.h"
#include "config/config.h"
#include "config/document.h"
#include "config/known_backends.h"
#include "config/members.h"
#include "config/parse.h"
#include "config/shares.h"
#include "config/source.h"
#include "config/workspace_shares.h"
#include "store/data_disk.h"
#include "store/home.h"

static json_t *read_own_file(const char *path, struct error *error)
{
    struct config_source source;
    json_t *document = NULL;
    if (source_read_file(path, &source, error) == 0)
        document = config_parse(source.text, path, CONFIG_OF_USER, error);
    source_free(&source);
    return document;
}

static json_t *read_user_config(struct error *error)
{
    AUTO_FREE char *path = path_join(home_places()->config, "config.yaml");
    json_t *document = read_own_file(path, error);
    if (document)
        document_anchor(document, home_places()->config);
    return document;
}

static int apply_variables(json_t *document, const struct task *task, struct error *error)
{
    for (const struct key *key = keys; key->name; key++) {
        const char *text = key->variable ? task_getenv(task, key->variable) : NULL;
        if (!text || !*text)
            continue;
        json_t *value = value_convert(key->type, text, error);
        if (!value)
            return error_wrap(error, "%s", key->variable);
        document_set(document, key, value);
    }
    return 0;
}

static void apply_enforced(struct plan *plan)
{
    if (plan->network.mode > plan->enforced.widest_mode) {
        plan->network.mode = plan->enforced.widest_mode;
        text_list_add_format(&plan->notices,
                             "network.mode is %s, because your config.yaml enforces it",
                             policy_mode_names[plan->network.mode]);
    }
    if (plan->minimum_isolation < plan->enforced.minimum_isolation)
        plan->minimum_isolation = plan->enforced.minimum_isolation;
}

/* `asked` is what the files say. */
static int read_settings(struct plan *plan, const json_t *asked, const struct task *task,
                         struct error *error)
{
    AUTO_FREE char *sets_path = places_template("network-sets.yaml");
    json_auto_t *document = read_own_file(sets_path, error);
    if (!document)
        return -1;
    document_merge(document, asked);
    if (apply_variables(document, task, error) < 0)
        return -1;
    if (members_from_json(document, plan, error) < 0)
        return -1;
    apply_enforced(plan);
    free(plan->selected_backend);
    plan->selected_backend = text_copy(plan->backend);
    plan->network.reach = plan->network.mode;
    plan->ports.forwarded = true;
    plan->asked = json_dumps(asked, JSON_COMPACT);
    return 0;
}

struct plan *config_baseline(const struct task *task, struct error *error)
{
    json_auto_t *asked = read_user_config(error);
    if (!asked)
        return NULL;
    struct plan *plan = plan_new();
    if (read_settings(plan, asked, task, error) == 0)
        return plan;
    plan_release(plan);
    return NULL;
}

static int add_set(const struct rule_sets *sets, const char *name, struct text_list *rules,
                   struct error *error)
{
    const char *nearest = sets->count ? sets->items[0].name : "";
    for (size_t i = 0; i < sets->count; i++) {
        const struct rule_set *set = &sets->items[i];
        if (text_equal(set->name, name)) {
            text_list_add_all(rules, &set->rules);
            return 0;
        }
        nearest = text_nearer(name, set->name, nearest);
    }
    return error_set(error, ERROR_CONFIG, "there is no set @%s; did you mean @%s?", name, nearest);
}

int config_expand_rule(const struct plan *plan, const char *text, struct text_list *rules,
                       struct error *error)
{
    json_auto_t *checked = value_convert(&value_rule, text, error);
    if (!checked)
        return -1;
    const char *rule = json_string_value(checked);
    if (rule[0] == '@')
        return add_set(&plan->network.sets, rule + 1, rules, error);
    text_list_add(rules, rule);
    return 0;
}

json_t *config_own_set(const struct plan *plan, const char *name)
{
    json_auto_t *asked = plan->asked ? json_loads(plan->asked, 0, NULL) : NULL;
    return json_incref(json_object_get(json_at(asked, "network.sets"), name));
}

/* The first `approved` entries of the allow list are the user's own, or were approved by them. */
static int expand_rules(struct plan *plan, size_t approved, struct error *error)
{
    struct plan_network *network = &plan->network;
    for (size_t i = 0; i < network->allow.count; i++) {
        struct text_list *rules = i < approved ? &network->rules : &network->public_rules;
        if (config_expand_rule(plan, network->allow.items[i], rules, error) < 0)
            return error_wrap(error, "network.allow");
    }
    return 0;
}

/* Otherwise the box would get the very value that the placeholder is there to keep out. */
static void keep_secrets_out(struct plan *plan)
{
    struct text_list passed = {0};
    for (size_t i = 0; i < plan->pass_env.count; i++) {
        const char *name = plan->pass_env.items[i];
        if (text_list_has(&plan->secrets, name))
            text_list_add_format(&plan->notices,
                                 "passEnv leaves out %s, which is one of the secrets", name);
        else
            text_list_add(&passed, name);
    }
    text_list_free(&plan->pass_env);
    plan->pass_env = passed;
}

static void note_needs_of_allow_list(struct plan *plan)
{
    if (plan->network.mode < POLICY_PUBLIC)
        return;
    if (plan->network.unlisted == UNLISTED_ASK)
        text_list_add(&plan->notices,
                      "network.unlisted asks nothing unless network.mode is allowlist");
    if (plan->network.http.count)
        text_list_add(&plan->notices,
                      "the VM can get round network.http through a server's address "
                      "or a relay, unless network.mode is allowlist");
}

static int settle_disk(struct plan *plan, struct error *error)
{
    const uint64_t existing = data_disk_size(&plan->project);
    /* Every disk begins at the smallest size, so one of that size was never given its own. */
    if (!plan->disk)
        plan->disk = existing > DATA_DISK_SMALLEST ? existing : DATA_DISK_DEFAULT;
    if (plan->disk >= existing)
        return 0;
    error_set(error, ERROR_CONFIG,
              "disk is %s, but the project's data disk is already %s and cannot shrink",
              units_size(plan->disk).text, units_size(existing).text);
    return error_hint(error, "raise `disk`, or delete the data with `yard rm`");
}

static int check_host_size(const struct plan *plan, struct error *error)
{
    if (plan->cpus > system_cpus()) {
        error_set(error, ERROR_CONFIG, "the VM would have %u CPUs, but this host has %u",
                  plan->cpus, system_cpus());
        return error_hint(error, "lower `cpus` in yard.yaml, or YARD_CPUS");
    }
    if (plan->memory > system_memory()) {
        error_set(error, ERROR_CONFIG, "the VM would have %s of memory, but this host has %s",
                  units_size(plan->memory).text, units_size(system_memory()).text);
        return error_hint(error, "lower `memory` in yard.yaml, or YARD_MEMORY");
    }
    return 0;
}

static int fill_plan(struct plan *plan, const struct trusted *trusted, const struct task *task,
                     struct error *error)
{
    json_auto_t *asked = read_user_config(error);
    if (!asked)
        return -1;
    AUTO_FREE char *name = path_join(plan->project.path, "yard.yaml");
    json_auto_t *own = config_parse(trusted->text, name, CONFIG_OF_PROJECT, error);
    if (!own)
        return -1;
    document_anchor(own, plan->project.path);
    const size_t approved = trusted->approved ? SIZE_MAX : document_allowed_count(asked);
    document_merge(asked, own);

    if (read_settings(plan, asked, task, error) < 0)
        return -1;
    if (trusted->template)
        plan->lima.template_text = text_copy(trusted->template);
    if (expand_rules(plan, approved, error) < 0)
        return -1;
    keep_secrets_out(plan);
    note_needs_of_allow_list(plan);
    if (settle_disk(plan, error) < 0)
        return -1;
    if (check_host_size(plan, error) < 0)
        return -1;
    if (shares_plan(plan, trusted->git_folder, task, error) < 0)
        return -1;
    if (project_is_workspace(&plan->project))
        workspace_shares_seclude(plan, trusted->git_folder);
    return known_backends_fit(plan, error);
}

struct plan *config_plan(const struct project *project, const struct trusted *trusted,
                         const struct task *task, struct error *error)
{
    struct plan *plan = plan_new();
    plan->project = *project;
    if (fill_plan(plan, trusted, task, error) == 0)
        return plan;
    plan_release(plan);
    return NULL;
}

static void overlay_shares(struct share_list *shares)
{
    struct share_list kept = {0};
    for (size_t i = 0; i < shares->count; i++) {
        const struct share *share = &shares->items[i];
        /* The worktrees folder is made at a project's first start, and this VM makes nothing. */
        if (!file_exists(share_source(share)))
            continue;
        struct share *copy = share_list_add(&kept, share->path, false);
        copy->source = text_copy_optional(share->source);
        copy->is_file = share->is_file;
        copy->overlay = share->writable || share->overlay;
        if (!copy->overlay) {
            text_list_add_all(&copy->readonly, &share->readonly);
            text_list_add_all(&copy->pinned, &share->pinned);
        }
    }
    share_list_free(shares);
    *shares = kept;
}

struct plan *config_throwaway_plan(const struct plan *plan, bool overlay)
{
    struct plan *copy = plan_copy(plan);
    copy->ports.forwarded = false;
    copy->idle_seconds = 0;
    copy->overlay = overlay;
    if (overlay)
        overlay_shares(&copy->shares);
    return copy;
}
