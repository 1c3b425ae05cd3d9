#include "cli/suggested_list.h"

#include "cli/output.h"
#include "cli/yardd.h"
#include "common/text.h"

static bool stands(const json_t *rule, const char *standing)
{
    return text_equal(json_text(rule, "standing"), standing);
}

static bool is_needed(const json_t *rule)
{
    return stands(rule, "in-use") || stands(rule, "new");
}

/* Gives the result `allow` and `host_ports`, as a config would have them. */
static void add_lists(json_t *result)
{
    json_t *allow = json_array(), *host_ports = json_array();
    size_t index;
    json_t *rule;
    json_array_foreach (json_at(result, "rules"), index, rule) {
        if (is_needed(rule) && json_count(rule, "host_port"))
            json_array_append(host_ports, json_at(rule, "host_port"));
        else if (is_needed(rule))
            json_array_append(allow, json_at(rule, "rule"));
    }
    json_object_set_new(result, "allow", allow);
    json_object_set_new(result, "host_ports", host_ports);
}

/* A rule has no character that means anything between YAML's double quotes. */
static void print_allow_list(const json_t *result)
{
    output_line("  allow:%s", json_array_size(json_at(result, "allow")) ? "" : " []");
    size_t index;
    json_t *rule;
    json_array_foreach (json_at(result, "rules"), index, rule)
        if (is_needed(rule) && !json_count(rule, "host_port"))
            output_line("    - \"%s\"%s%s", json_text(rule, "rule"),
                        stands(rule, "new") ? "  # refused: " : "", json_text(rule, "reason"));
}

static void print_sets(json_t *sets)
{
    if (json_object_size(sets))
        output_line("  sets:");
    const char *name;
    json_t *rules;
    json_object_foreach (sets, name, rules) {
        AUTO_FREE char *list = json_dumps(rules, 0);
        output_line("    \"%s\": %s", name, list);
    }
}

static void print_left_out(const json_t *rules, const char *standing, const char *heading)
{
    bool is_first = true;
    size_t index;
    json_t *rule;
    json_array_foreach (rules, index, rule) {
        if (!stands(rule, standing))
            continue;
        if (is_first)
            output_line("# %s", heading);
        is_first = false;
        const char *reason = json_text(rule, "reason");
        output_line("#   %s%s%s", json_text(rule, "rule"), *reason ? ": " : "", reason);
    }
}

int suggested_list_print(bool json, struct error *error)
{
    json_auto_t *result = yardd_list("suggest", NULL, error);
    if (!result)
        return -1;
    add_lists(result);
    if (json)
        return output_json(result);
    output_line("# The VM chose these hosts, so read them before you put them in yard.yaml.");
    if (!json_flag(result, "complete"))
        output_line("# The log is full, so hosts that were last used long ago may be missing.");
    output_line("network:");
    output_line("  mode: allowlist");
    print_allow_list(result);
    AUTO_FREE char *host_ports = output_join(json_at(result, "host_ports"), "");
    if (*host_ports)
        output_line("  hostPorts: [%s]", host_ports);
    print_sets(json_at(result, "sets"));
    const json_t *rules = json_at(result, "rules");
    print_left_out(rules, "withheld", "Asked for, and left out:");
    print_left_out(rules, "unused", "In the config, and not needed so far:");
    return 0;
}
