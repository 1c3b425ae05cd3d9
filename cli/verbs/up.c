#include <unistd.h>

#include "cli/approval.h"
#include "cli/output.h"
#include "cli/posture.h"
#include "cli/protections.h"
#include "cli/secrets.h"
#include "cli/shell/changes.h"
#include "cli/shell/exports.h"
#include "cli/verbs.h"
#include "cli/yardd.h"

static void print_plan(const json_t *plan)
{
    AUTO_FREE char *allow = output_join(json_at(plan, "network.allow"), "nothing");
    AUTO_FREE char *host_ports = output_join(json_at(plan, "network.hostPorts"), "none");
    AUTO_FREE char *ignored = output_join(json_at(plan, "ports.ignore"), "none");
    AUTO_FREE char *variables = output_join(json_at(plan, "passEnv"), "none");
    output_field("project", "%s", json_text(plan, "project.path"));
    output_field("backend", "%s, accelerator %s", json_text(plan, "backend"),
                 json_text(plan, "accel"));
    posture_size(plan);
    posture_shares(plan);
    output_field("network", "%s; listed: %s; host ports: %s", json_text(plan, "network.mode"),
                 allow, host_ports);
    posture_grants(json_at(plan, "network.grants"));
    output_field("ports", "on %s; ignored: %s", json_text(plan, "ports.bind"), ignored);
    const char *port;
    json_t *host_port;
    json_object_foreach (json_at(plan, "ports.remap"), port, host_port)
        output_field("", "%s is on %lld", port, json_integer_value(host_port));
    output_field("isolation", "at least %s", json_text(plan, "isolation.minimum"));
    output_field("goes in", "variables: %s; SSH agent: %s; registry logins: the %s's", variables,
                 json_flag(plan, "ssh.forwardAgent") ? "yes" : "no",
                 json_text(plan, "registryLogins"));
    posture_broker(plan);
    posture_limits(plan);
}

static int dry_run(const struct invocation *invocation, struct error *error)
{
    json_auto_t *plan = yardd_call(
        "plan", json_pack("{sb}", "as_trusted", json_flag(invocation->options, "trust")), error);
    if (!plan)
        return -1;
    if (invocation->json)
        return output_json(plan);
    print_plan(plan);
    return 0;
}

static int start(const struct invocation *invocation, bool restart, struct error *error)
{
    const bool trust = json_flag(invocation->options, "trust");
    if (json_flag(invocation->options, "dry-run"))
        return dry_run(invocation, error);
    if (trust || output_can_ask()) {
        json_auto_t *review = approval_seek(trust ? APPROVAL_GIVEN : APPROVAL_ASK, true, error);
        if (!review)
            return -1;
    }
    if (protections_offer(restart ? 0 : PROTECTIONS_RESTART, error) < 0)
        return -1;
    if (secrets_supply(SECRETS_ANEW, error) < 0)
        return -1;
    json_t *fields =
        json_pack("{sb sb}", "cold", json_flag(invocation->options, "cold"), "restart", restart);
    json_auto_t *result = yardd_call("up", protections_demand(invocation, fields), error);
    if (!result || protections_confirm(invocation, result, error) < 0)
        return -1;
    if (invocation->json) {
        json_t *changes = changes_to_enter(json_at(result, "variables"), CHANGES_FORGET);
        json_object_set_new(result, "variables", changes);
        return output_json(result);
    }
    if (isatty(STDOUT_FILENO))
        output_line(
            "The VM of %s is up. To point docker and podman at it, run: eval \"$(yard env)\"",
            json_text(result, "project.name"));
    else
        exports_print_engine(EXPORTS_SH, json_at(result, "variables"));
    return 0;
}

static int run_up(const struct invocation *invocation, struct error *error)
{
    return start(invocation, false, error);
}

static int run_restart(const struct invocation *invocation, struct error *error)
{
    return start(invocation, true, error);
}

static const struct verb_option start_options[] = {
    {"dry-run", 0, NULL, "Show what the VM would get and reach, and change nothing"},
    {"trust", 0, NULL, "First approve yard.yaml as it is now"},
    {"cold", 0, NULL, "Boot the VM, rather than resume a saved, booted one"},
    PROTECTIONS_STRICT_OPTION,
    {0},
};

const struct verb verb_up = {
    .name = "up",
    .function = run_up,
    .summary = "Start this project's VM, and create it the first time",
    .description =
        "The project is the folder with yard.yaml or .git, here or above. If the VM runs already,\n"
        "yard checks it and repairs it. To point docker and podman at it too, run\n"
        "  eval \"$(yard up)\"\n"
        "Ctrl-C leaves the start running, and `yard down` cancels it.",
    .flags = VERB_REPORTS | VERB_EXPORTS,
    .options = start_options,
};

const struct verb verb_restart = {
    .name = "restart",
    .function = run_restart,
    .summary = "Stop the VM and start it again",
    .description = "Use it to apply settings that a running VM cannot change, such as its memory.",
    .flags = VERB_REPORTS | VERB_EXPORTS,
    .options = start_options,
};
