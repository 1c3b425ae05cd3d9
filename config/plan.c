#include "config/plan.h"

#include <sys/param.h>

#include "backends/backend.h"
#include "common/os/file.h"
#include "common/os/host.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "common/units.h"
#include "config/fit.h"
#include "config/parse.h"
#include "config/schema.h"
#include "config/shares.h"
#include "config/source.h"
#include "model/policy.h"
#include "store/data_disk.h"
#include "store/home.h"
#include "store/owner.h"

/* Lists add up, maps merge, and other values replace. */
static void merge(json_t *into, json_t *from)
{
    const char *key;
    json_t *value;
    json_object_foreach (from, key, value) {
        json_t *existing = json_object_get(into, key);
        if (json_is_array(existing))
            json_array_extend(existing, value);
        else if (json_is_object(existing) && !text_equal(key, "box"))
            merge(existing, value);
        else
            json_object_set_new(into, key, json_deep_copy(value));
    }
}

static json_t *read_own_file(const char *path, struct error *error)
{
    struct config_source source;
    json_t *config = source_read_file(path, &source, error) < 0
                         ? NULL
                         : config_parse(source.text, path, CONFIG_OF_USER, error);
    source_free(&source);
    return config;
}

/* A relative path starts at the folder of the file that has it. */
static void anchor(json_t *holder, const char *key, const char *folder)
{
    const char *location = json_text(holder, key);
    AUTO_FREE char *path = source_is_file(location) ? source_locate(folder, location, NULL) : NULL;
    if (path)
        json_object_set_new(holder, key, json_string(path));
}

static void merge_asked(json_t *plan, json_t *config, const char *folder)
{
    anchor(json_at(config, "lima"), "template", folder);
    for (size_t i = 0; i < json_array_size(json_at(config, "images")); i++)
        anchor(json_array_get(json_at(config, "images"), i), "location", folder);
    /* The first image that works is used, so a later file's go before the others. */
    json_auto_t *earlier = json_deep_copy(json_at(plan, "images"));
    json_array_clear(json_at(plan, "images"));
    merge(plan, config);
    json_array_extend(json_at(plan, "images"), earlier);
    merge(json_at(plan, "asked"), config);
}

json_t *plan_baseline(struct error *error)
{
    json_auto_t *plan = json_loads(
        "{\"accel\": \"auto\", \"packages\": [], \"provision\": [], \"mounts\": [], \"box\": {},"
        " \"share\": {\"readonly\": [], \"guestOnly\": [], \"hooks\": \"readonly\"},"
        " \"ports\": {\"bind\": \"127.0.0.1\", \"remap\": {}, \"ignore\": []},"
        " \"network\": {\"mode\": \"public\", \"allow\": [], \"hostPorts\": []},"
        " \"isolation\": {\"minimum\": \"emulated\"}, \"passEnv\": [], \"registryLogins\": "
        "\"project\","
        " \"ssh\": {\"forwardAgent\": false}, \"idle\": 900, \"notices\": [], \"asked\": {}}",
        0, NULL);
    json_object_set_new(plan, "backend", json_string(backends[0]->name));
    json_object_set_new(plan, "cpus", json_integer(MIN(4, system_cpus())));
    json_object_set_new(plan, "memory",
                        json_integer((json_int_t)MIN(4 * GIB, system_memory() / 2 / MIB * MIB)));
    AUTO_FREE char *sets = places_template("network-sets.yaml");
    AUTO_FREE char *own = path_join(home_places()->config, "config.yaml");
    json_auto_t *shipped = read_own_file(sets, error);
    json_auto_t *config = shipped ? read_own_file(own, error) : NULL;
    if (!config)
        return NULL;
    merge(plan, shipped);
    merge_asked(plan, config, home_places()->config);
    return json_incref(plan);
}

static json_t *to_accelerator(const char *text, struct error *error)
{
    enum accelerator accelerator;
    if (accelerator_parse(text, &accelerator))
        return json_string(text);
    error_set(error, ERROR_CONFIG, "\"%s\" is not one of auto, kvm, tcg", text);
    return NULL;
}

int plan_apply_variables(json_t *plan, const struct task *task, struct error *error)
{
    static const struct {
        const char *variable, *key;
        schema_converter *convert;
    } overrides[] = {
        {"YARD_BACKEND", "backend", schema_backend},
        {"YARD_ACCEL", "accel", to_accelerator},
        {"YARD_CPUS", "cpus", schema_cpus},
        {"YARD_MEMORY", "memory", schema_memory},
    };
    for (size_t i = 0; i < COUNT_OF(overrides); i++) {
        const char *text = task_getenv(task, overrides[i].variable);
        if (text && *text &&
            json_object_set_new(plan, overrides[i].key, overrides[i].convert(text, error)) < 0)
            return error_wrap(error, "%s", overrides[i].variable);
    }
    return 0;
}

static void enforce(json_t *plan)
{
    const char *ceiling = json_text(plan, "enforce.network.mode");
    if (*ceiling &&
        policy_mode_parse(json_text(plan, "network.mode")) > policy_mode_parse(ceiling)) {
        json_array_append_new(
            json_at(plan, "notices"),
            json_sprintf("network.mode is %s, because your config.yaml enforces it", ceiling));
        json_object_set_new(json_at(plan, "network"), "mode", json_string(ceiling));
    }
    if (text_equal(json_text(plan, "enforce.isolation.minimum"), "vm"))
        json_object_set_new(json_at(plan, "isolation"), "minimum", json_string("vm"));
}

int plan_expand_rule(const json_t *plan, const char *rule, json_t *rules, struct error *error)
{
    json_t *sets = json_at(plan, "network.sets"), *members;
    if (rule[0] != '@')
        return json_array_append_new(rules, json_string(rule));
    if ((members = json_object_get(sets, rule + 1)))
        return json_array_extend(rules, members);
    const char *name, *nearest = "";
    json_object_foreach (sets, name, members)
        if (!*nearest || text_distance(rule + 1, name) < text_distance(rule + 1, nearest))
            nearest = name;
    return error_set(error, ERROR_CONFIG, "there is no set %s; did you mean @%s?", rule, nearest);
}

/* The project's own entries follow the user's in the merged list. */
static int expand_rules(json_t *plan, size_t first_unapproved, struct error *error)
{
    json_t *network = json_at(plan, "network");
    const json_t *allow = json_at(network, "allow");
    json_object_set_new(network, "rules", json_array());
    json_object_set_new(network, "publicRules", json_array());
    for (size_t i = 0; i < json_array_size(allow); i++)
        if (plan_expand_rule(plan, json_text_item(allow, i),
                             json_at(network, i < first_unapproved ? "rules" : "publicRules"),
                             error) < 0)
            return error_wrap(error, "network.allow");
    return 0;
}

static int check_sizes(json_t *plan, const struct project *project, struct error *error)
{
    const uint64_t existing = data_disk_size(project);
    /* Every disk begins at the smallest size, so one that is still there was never given its own.
     */
    const uint64_t unasked = existing > DATA_DISK_SMALLEST ? existing : DATA_DISK_DEFAULT;
    if (!json_at(plan, "disk"))
        json_object_set_new(plan, "disk", json_integer((json_int_t)unasked));
    if (json_count(plan, "disk") < existing) {
        error_set(error, ERROR_CONFIG,
                  "disk is %s, but the project's data disk is already %s and cannot shrink",
                  units_size(json_count(plan, "disk")).text, units_size(existing).text);
        return error_hint(error, "raise `disk`, or delete the data with `yard rm`");
    }
    if (json_count(plan, "cpus") > system_cpus()) {
        error_set(error, ERROR_CONFIG, "the VM would have %ju CPUs, but this host has %u",
                  (uintmax_t)json_count(plan, "cpus"), system_cpus());
        return error_hint(error, "lower `cpus` in yard.yaml, or YARD_CPUS");
    }
    if (json_count(plan, "memory") > system_memory()) {
        error_set(error, ERROR_CONFIG, "the VM would have %s of memory, but this host has %s",
                  units_size(json_count(plan, "memory")).text, units_size(system_memory()).text);
        return error_hint(error, "lower `memory` in yard.yaml, or YARD_MEMORY");
    }
    return 0;
}

/* A VM that exists must never be governed by a plan that was fitted to another backend. */
static int fit_to_owner(json_t *plan, const struct project *project, struct error *error)
{
    const struct backend *owner;
    if (owner_read(project, &owner, NULL, error) < 0)
        return -1;
    json_object_set(plan, "selected", json_at(plan, "backend"));
    if (owner)
        json_object_set_new(plan, "backend", json_string(owner->name));
    if (fit_plan(plan, error) == 0)
        return 0;
    /* If the backend was changed, that is the cause. */
    owner_check(project, json_text(plan, "selected"), error);
    return -1;
}

json_t *plan_make(const struct project *project, const struct trusted *trusted,
                  const struct task *task, struct error *error)
{
    AUTO_FREE char *name = path_join(project->path, "yard.yaml");
    json_auto_t *plan = plan_baseline(error);
    json_auto_t *config = plan ? config_parse(trusted->text, name, CONFIG_OF_PROJECT, error) : NULL;
    if (!config)
        return NULL;
    const size_t first_unapproved =
        trusted->approved ? SIZE_MAX : json_array_size(json_at(plan, "network.allow"));
    merge_asked(plan, config, project->path);
    if (trusted->template)
        json_object_set_new(json_at(plan, "lima"), "text", json_string(trusted->template));
    enforce(plan);
    json_object_set_new(plan, "project", project_describe(project));
    if (plan_apply_variables(plan, task, error) < 0 ||
        expand_rules(plan, first_unapproved, error) < 0 || check_sizes(plan, project, error) < 0 ||
        shares_plan(plan, trusted->git_folder, task, error) < 0 ||
        fit_to_owner(plan, project, error) < 0)
        return NULL;
    return json_incref(plan);
}

json_t *plan_throwaway(const json_t *plan, bool overlay)
{
    json_t *copy = json_deep_copy(plan), *shares = json_at(copy, "shares");
    json_object_del(copy, "ports");
    json_object_set_new(copy, "idle", json_integer(0));
    json_object_set_new(copy, "overlay", json_boolean(overlay));
    for (size_t index = json_array_size(shares); overlay && index-- > 0;) {
        json_t *share = json_array_get(shares, index);
        /* The worktrees folder is made at a project's first start, and this VM makes nothing. */
        if (!file_exists(json_text(share, "path")))
            json_array_remove(shares, index);
        else if (json_flag(share, "writable"))
            json_object_update_new(share, json_pack("{sb sb s[] s[]}", "writable", false, "overlay",
                                                    true, "pinned", "readonly"));
    }
    return copy;
}

static void add_rules(struct policy *policy, const json_t *rules, enum policy_effect effect)
{
    struct error ignored;
    for (size_t i = 0; i < json_array_size(rules); i++)
        policy_add(policy, json_text_item(rules, i), effect, &ignored);
}

void plan_policy(const json_t *plan, struct policy *policy)
{
    policy->mode = policy_mode_parse(json_text(plan, "network.mode"));
    add_rules(policy, json_at(plan, "network.rules"), POLICY_ALLOW);
    add_rules(policy, json_at(plan, "network.publicRules"), POLICY_ALLOW_PUBLIC);
}

const char *plan_restart_reason(const json_t *running, const json_t *wanted)
{
    static const char *const keys[] = {"backend",   "cpus",      "memory", "disk",
                                       "packages",  "provision", "shares", "share.guestOnly",
                                       "isolation", "ssh",       "images"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *old = json_at(running, keys[i]), *new = json_at(wanted, keys[i]);
        if (old != new && !json_equal(old, new))
            return keys[i];
    }
    const bool live = backend_can(backend_of(running), BACKEND_HOST_EGRESS);
    return live || json_equal(json_at(running, "network"), json_at(wanted, "network")) ? NULL
                                                                                       : "network";
}
