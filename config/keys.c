#include "config/keys.h"

#include <sys/param.h>

#include "common/os/system.h"
#include "common/units.h"
#include "config/known_backends.h"
#include "config/widening.h"

static json_t *default_backend(void)
{
    return json_string(known_backends_names()[0]);
}

static json_t *default_cpus(void)
{
    return json_integer(MIN(4, system_cpus()));
}

static json_t *default_memory(void)
{
    const uint64_t half = system_memory() / 2 / MIB * MIB;
    return json_integer((json_int_t)MIN(4 * GIB, half));
}

/* `yard trust` gives its sentences in this order. */
const struct key keys[] = {
    {
        .name = "project",
        .source = SOURCE_DERIVED,
        .member = PLAN_MEMBER(project),
        .restart = RESTART_NOT_NEEDED,
        .always_stored = true,
    },
    {
        .name = "backend",
        .description =
            "What runs the VM; lima and podman refuse the keys that they cannot enforce.",
        .type = &value_backend,
        .member = PLAN_MEMBER(backend),
        .variable = "YARD_BACKEND",
        .fallback_for_host = default_backend,
        .trust = TRUST_NEEDS_APPROVAL,
        .widening.shown_by = "limits",
        .restart = RESTART_NEEDED,
        .always_stored = true,
    },
    {
        .name = "selected",
        .source = SOURCE_DERIVED,
        .member = PLAN_MEMBER(selected_backend),
        .restart = RESTART_NOT_NEEDED,
        .always_stored = true,
    },
    {
        .name = "cpus",
        .description =
            "How many CPUs the VM has; by default 4, or all the host's if that is fewer.",
        .type = &value_cpus,
        .member = PLAN_MEMBER(cpus),
        .variable = "YARD_CPUS",
        .fallback_for_host = default_cpus,
        .trust = TRUST_HARMLESS,
        .restart = RESTART_NEEDED,
        .always_stored = true,
    },
    {
        .name = "memory",
        .description = "The VM's memory, at least 512MiB; by default 4GiB, or half the host's if "
                       "that is less.",
        .type = &value_memory,
        .member = PLAN_MEMBER(memory),
        .variable = "YARD_MEMORY",
        .fallback_for_host = default_memory,
        .trust = TRUST_HARMLESS,
        .restart = RESTART_NEEDED,
        .always_stored = true,
    },
    {
        .name = "disk",
        .description =
            "The size of the sparse data disk, which can grow but not shrink; by default 100GiB.",
        .type = &value_disk,
        .member = PLAN_MEMBER(disk),
        .trust = TRUST_HARMLESS,
        .restart = RESTART_NEEDED,
        .always_stored = true,
    },

    {
        .name = "network",
        .description = "Where the VM may connect.",
        .type = &value_section,
        .trust = TRUST_HARMLESS,
        .restart = RESTART_WITHOUT_HOST_EGRESS,
    },
    {
        .name = "network.mode",
        .description = "Whether the VM reaches nothing (none), only what is listed (allowlist), "
                       "the internet too (public), or also private networks (open).",
        .type = VALUE_ONE_OF(policy_mode_names),
        .member = PLAN_MEMBER(network.mode),
        .fallback = "public",
        .trust = TRUST_DEPENDS,
        .is_harmless = widening_mode_is_harmless,
        .widening.describe = widening_describe_mode,
        .protection.excess = excess_of_mode,
        .needs = CAPABILITY_FIREWALL,
        .needless_value = "open",
        .always_stored = true,
    },
    {
        .name = "network.allow",
        .description = "The names, *.wildcards, addresses, ranges and @sets that the VM may reach, "
                       "with any ports after a colon.",
        .type = VALUE_LIST_OF(&value_rule),
        .member = PLAN_MEMBER(network.allow),
        .trust = TRUST_DEPENDS,
        .is_harmless = widening_rules_are_harmless,
        .widening.shown_by = "network.rules",
        .protection.excess = excess_of_rules,
        .needs = CAPABILITY_FIREWALL,
        .always_stored = true,
    },
    {
        .name = "network.rules",
        .source = SOURCE_DERIVED,
        .member = PLAN_MEMBER(network.rules),
        .widening = {.before_item = "the VM can connect to ", .after_item = ""},
        .always_stored = true,
    },
    {
        .name = "network.publicRules",
        .source = SOURCE_DERIVED,
        .member = PLAN_MEMBER(network.public_rules),
        .always_stored = true,
    },
    {
        .name = "network.reach",
        .source = SOURCE_DERIVED,
        .type = VALUE_ONE_OF(policy_mode_names),
        .member = PLAN_MEMBER(network.reach),
        .always_stored = true,
    },
    {
        .name = "network.hostPorts",
        .description = "Ports on the host's loopback that the VM reaches as host.yard.internal.",
        .type = VALUE_LIST_OF(&value_port),
        .member = PLAN_MEMBER(network.host_ports),
        .trust = TRUST_DEPENDS,
        .is_harmless = widening_is_empty,
        .widening = {.before_item = "the VM can reach port ",
                     .after_item = " on your host's loopback"},
        .protection.excess = excess_of_host_ports,
        .needs = CAPABILITY_FIREWALL,
        .always_stored = true,
    },
    {
        .name = "network.sets",
        .description = "Named lists of rules, which network.allow can use as @NAME.",
        .type = &value_rule_sets,
        .member = PLAN_MEMBER(network.sets),
        .trust = TRUST_DEPENDS,
        .is_harmless = widening_is_empty,
        .widening.shown_by = "network.rules",
        .protection.shown_by = "network.allow",
        .always_stored = true,
    },
    {
        .name = "network.fakeAddresses",
        .description = "Private ranges from which the host's VPN client makes up an address for "
                       "each name; a name that leads there counts as public.",
        .type = VALUE_LIST_OF(&value_fake_range),
        .member = PLAN_MEMBER(network.fake_addresses),
        .source = SOURCE_USER_FILE,
        .trust = TRUST_NEEDS_APPROVAL,
    },

    {
        .name = "passEnv",
        .description = "The names of the host's variables that `yard box` passes into the VM.",
        .type = VALUE_LIST_OF(&value_variable),
        .member = PLAN_MEMBER(pass_env),
        .trust = TRUST_NEEDS_APPROVAL,
        .widening = {.before_item = "the box gets your variable ", .after_item = ""},
        .protection = {.excess = excess_of_variables, .obeyed = OBEYED_BY_EACH_REQUEST},
        .restart = RESTART_NOT_NEEDED,
        .always_stored = true,
    },

    /* Where a change of these matters, it changes `shares`, and that needs a restart. */
    {
        .name = "mounts",
        .description =
            "More host folders or files for the VM, each at the path that it has on the host.",
        .type = VALUE_LIST_OF(&value_mount),
        .member = PLAN_MEMBER(mounts),
        .trust = TRUST_NEEDS_APPROVAL,
        .widening.shown_by = "shares",
        .protection = {.excess = excess_of_mounts, .obeyed = OBEYED_FROM_START},
        .restart = RESTART_NOT_NEEDED,
        .always_stored = true,
    },
    {
        .name = "worktrees",
        .description = "A folder, shared writable, whose git checkouts use this project's VM.",
        .type = &value_text,
        .member = PLAN_MEMBER(worktrees),
        .trust = TRUST_NEEDS_APPROVAL,
        .widening.shown_by = "shares",
        .protection = {.excess = excess_of_worktrees, .obeyed = OBEYED_FROM_START},
        .restart = RESTART_NOT_NEEDED,
    },
    {
        .name = "share",
        .description = "What the VM may do with the project's own folder.",
        .type = &value_section,
        .trust = TRUST_HARMLESS,
        .restart = RESTART_NOT_NEEDED,
    },
    {
        .name = "share.readonly",
        .description = "Folders of the project that not even root in the VM can change or rename.",
        .type = VALUE_LIST_OF(&value_inner_path),
        .member = PLAN_MEMBER(readonly),
        .trust = TRUST_HARMLESS,
        .protection = {.excess = excess_of_readonly, .obeyed = OBEYED_FROM_START},
        .needs = CAPABILITY_GUARDED_FOLDERS,
        .always_stored = true,
    },
    {
        .name = "share.hooks",
        .description = "Whether the VM can change .git/hooks, which git runs on the host.",
        .type = VALUE_ONE_OF(hooks_access_names),
        .member = PLAN_MEMBER(hooks),
        .fallback = "readonly",
        .trust = TRUST_DEPENDS,
        .is_harmless = widening_hooks_are_harmless,
        .widening.shown_by = "shares",
        .protection = {.excess = excess_of_hooks, .obeyed = OBEYED_FROM_START},
        .needs = CAPABILITY_GUARDED_FOLDERS,
        .needless_value = "writable",
        .always_stored = true,
    },
    {
        .name = "shares",
        .source = SOURCE_DERIVED,
        .member = PLAN_MEMBER(shares),
        .widening.describe = widening_describe_shares,
        .restart = RESTART_NEEDED,
        .always_stored = true,
    },
    {
        .name = "share.guestOnly",
        .description =
            "Folders of the project that the VM keeps on its own disk, such as node_modules.",
        .type = VALUE_LIST_OF(&value_inner_path),
        .member = PLAN_MEMBER(guest_only),
        .trust = TRUST_HARMLESS,
        .protection.excess = excess_of_guest_only,
        .restart = RESTART_NEEDED,
        .needs = CAPABILITY_AGENT,
        .always_stored = true,
    },
    {
        .name = "overlay",
        .source = SOURCE_DERIVED,
        .member = PLAN_MEMBER(overlay),
        .restart = RESTART_NOT_NEEDED,
    },

    {
        .name = "notices",
        .source = SOURCE_DERIVED,
        .member = PLAN_MEMBER(notices),
        .restart = RESTART_NOT_NEEDED,
        .always_stored = true,
    },
    {
        .name = "limits",
        .source = SOURCE_DERIVED,
        .member = PLAN_MEMBER(limits),
        .widening = {.before_item = "note that ", .after_item = ""},
        .restart = RESTART_NOT_NEEDED,
        .always_stored = true,
    },

    /* Lima reads these only when it creates the VM, so a restart would not apply them. */
    {
        .name = "lima",
        .description = "Settings for the lima backend.",
        .type = &value_section,
        .trust = TRUST_NEEDS_APPROVAL,
        .widening.describe = widening_describe_lima,
        .restart = RESTART_NOT_NEEDED,
    },
    {
        .name = "lima.template",
        .description = "What Lima creates the VM from: a file, a URL or template:NAME.",
        .type = &value_location,
        .member = PLAN_MEMBER(lima.template),
        .trust = TRUST_NEEDS_APPROVAL,
        .widening.shown_by = "lima",
    },
    {
        .name = "lima.vmType",
        .description = "One of the types of VM that `limactl info` lists.",
        .type = &value_vm_type,
        .member = PLAN_MEMBER(lima.vm_type),
        .trust = TRUST_NEEDS_APPROVAL,
        .widening.shown_by = "lima",
    },
    {
        .name = "lima.text",
        .source = SOURCE_DERIVED,
        .member = PLAN_MEMBER(lima.template_text),
    },

    {
        .name = "images",
        .description = "Images to boot in place of the default one; the first that suits the host "
                       "and can be fetched is used.",
        .type = VALUE_LIST_OF(&value_image_source),
        .member = PLAN_MEMBER(images),
        .project_first = true,
        .trust = TRUST_NEEDS_APPROVAL,
        .widening.describe = widening_describe_images,
        .restart = RESTART_NEEDED,
        .needs = CAPABILITY_AGENT,
    },
    {
        .name = "packages",
        .description = "Debian packages to install in the VM, once, into a cached layer.",
        .type = VALUE_LIST_OF(&value_package),
        .member = PLAN_MEMBER(packages),
        .trust = TRUST_HARMLESS,
        .restart = RESTART_NEEDED,
        .needs = CAPABILITY_AGENT,
        .always_stored = true,
    },
    {
        .name = "provision",
        .description = "Scripts that set the VM up.",
        .type = VALUE_LIST_OF(&value_script),
        .member = PLAN_MEMBER(provision),
        .trust = TRUST_HARMLESS,
        .restart = RESTART_NEEDED,
        .needs = CAPABILITY_AGENT,
        .always_stored = true,
    },

    {
        .name = "ports",
        .description = "How the VM's ports appear on the host.",
        .type = &value_section,
        .trust = TRUST_NEEDS_APPROVAL,
        .restart = RESTART_NOT_NEEDED,
        .needs = CAPABILITY_AGENT,
    },
    {
        .name = "ports.bind",
        .description = "The host address on which published ports listen.",
        .type = &value_address,
        .member = PLAN_MEMBER(ports.bind),
        .fallback = "127.0.0.1",
        .trust = TRUST_NEEDS_APPROVAL,
        .widening = {.safe_value = "127.0.0.1",
                     .sentence = "other machines may reach the VM's ports"},
        .protection.excess = excess_of_bind,
        .always_stored = true,
    },
    {
        .name = "ports.remap",
        .description = "A map from a port in the VM to the port that it gets on the host.",
        .type = &value_port_remaps,
        .member = PLAN_MEMBER(ports.remap),
        .trust = TRUST_NEEDS_APPROVAL,
        .always_stored = true,
    },
    {
        .name = "ports.ignore",
        .description = "Ports in the VM that are not forwarded to the host.",
        .type = VALUE_LIST_OF(&value_port),
        .member = PLAN_MEMBER(ports.ignore),
        .trust = TRUST_NEEDS_APPROVAL,
        .protection.excess = excess_of_forwarded_ports,
        .always_stored = true,
    },

    {
        .name = "box",
        .description = "A container for `yard box` to enter, in place of the VM itself.",
        .type = &value_exclusive_section,
        .trust = TRUST_HARMLESS,
        .restart = RESTART_NOT_NEEDED,
        .needs = CAPABILITY_AGENT,
        .always_stored = true,
    },
    {
        .name = "box.image",
        .description = "The image of that container.",
        .type = &value_container_image,
        .member = PLAN_MEMBER(box.image),
        .trust = TRUST_HARMLESS,
    },
    {
        .name = "box.containerfile",
        .description = "A Containerfile in the project, from which that container is built.",
        .type = &value_inner_path,
        .member = PLAN_MEMBER(box.containerfile),
        .trust = TRUST_HARMLESS,
    },

    {
        .name = "idle",
        .description =
            "How long the VM may be unused before it sleeps, such as 90s or 1h30m, or never.",
        .type = &value_idle,
        .member = PLAN_MEMBER(idle_seconds),
        .fallback = "15m",
        .trust = TRUST_HARMLESS,
        .restart = RESTART_NOT_NEEDED,
        .needs = CAPABILITY_AGENT,
        .needless_value = "never",
        .always_stored = true,
    },
    {
        .name = "registryLogins",
        .description = "Whether docker and podman use logins kept for this project alone, or send "
                       "your own into the VM.",
        .type = VALUE_ONE_OF(registry_logins_names),
        .member = PLAN_MEMBER(registry_logins),
        .fallback = "project",
        .trust = TRUST_NEEDS_APPROVAL,
        .widening = {.safe_value = "project",
                     .sentence = "clients send your registry logins into the VM"},
        .protection = {.excess = excess_of_logins, .obeyed = OBEYED_BY_EACH_REQUEST},
        .restart = RESTART_NOT_NEEDED,
        .always_stored = true,
    },

    {
        .name = "ssh",
        .description = "What the VM gets of your SSH setup.",
        .type = &value_section,
        .trust = TRUST_NEEDS_APPROVAL,
        .restart = RESTART_NEEDED,
    },
    {
        .name = "ssh.forwardAgent",
        .description = "Whether the VM and its containers can use your SSH agent.",
        .type = &value_flag,
        .member = PLAN_MEMBER(forward_ssh_agent),
        .fallback = "false",
        .trust = TRUST_NEEDS_APPROVAL,
        .widening = {.safe_value = "false",
                     .sentence = "the VM can sign with the keys in your SSH agent"},
        .protection = {.excess = excess_of_ssh_agent, .obeyed = OBEYED_LIVE},
        .needs = CAPABILITY_AGENT,
        .needless_value = "false",
        .always_stored = true,
    },

    {
        .name = "isolation",
        .description = "How strongly the VM must be kept apart from the host.",
        .type = &value_section,
        .trust = TRUST_HARMLESS,
        .restart = RESTART_NEEDED,
    },
    {
        .name = "isolation.minimum",
        .description = "Whether an emulated VM will do, or yard refuses to start without hardware "
                       "virtualisation (vm).",
        .type = VALUE_ONE_OF(isolation_tier_names),
        .member = PLAN_MEMBER(minimum_isolation),
        .fallback = "emulated",
        .trust = TRUST_DEPENDS,
        .is_harmless = widening_isolation_is_harmless,
        .widening = {.safe_value = "vm",
                     .sentence = "the VM may run under emulation, which is no security boundary"},
        .protection.excess = excess_of_isolation,
        .needs = CAPABILITY_AGENT,
        .needless_value = "emulated",
        .always_stored = true,
    },

    /* Where a change of these matters, it changes the keys that they limit. */
    {
        .name = "enforce",
        .description = "Limits that no project's config can lift.",
        .type = &value_section,
        .source = SOURCE_USER_FILE,
        .trust = TRUST_NEEDS_APPROVAL,
        .restart = RESTART_NOT_NEEDED,
    },
    {
        .name = "enforce.network",
        .description = "The limit on every project's network.",
        .type = &value_section,
        .source = SOURCE_USER_FILE,
        .trust = TRUST_NEEDS_APPROVAL,
    },
    {
        .name = "enforce.network.mode",
        .description = "The widest network.mode that any project gets.",
        .type = VALUE_ONE_OF(policy_mode_names),
        .member = PLAN_MEMBER(enforced.widest_mode),
        .source = SOURCE_USER_FILE,
        .fallback = "open",
        .trust = TRUST_NEEDS_APPROVAL,
        .protection.shown_by = "network.mode",
        .needs = CAPABILITY_FIREWALL,
        .needless_value = "open",
    },
    {
        .name = "enforce.isolation",
        .description = "The limit on every project's isolation.",
        .type = &value_section,
        .source = SOURCE_USER_FILE,
        .trust = TRUST_NEEDS_APPROVAL,
    },
    {
        .name = "enforce.isolation.minimum",
        .description = "The lowest isolation.minimum that any project gets.",
        .type = VALUE_ONE_OF(isolation_tier_names),
        .member = PLAN_MEMBER(enforced.minimum_isolation),
        .source = SOURCE_USER_FILE,
        .fallback = "emulated",
        .trust = TRUST_NEEDS_APPROVAL,
        .protection.shown_by = "isolation.minimum",
        .needs = CAPABILITY_AGENT,
        .needless_value = "emulated",
    },

    {
        .name = "accel",
        .type = &value_accelerator,
        .member = PLAN_MEMBER(accelerator),
        .source = SOURCE_VARIABLE,
        .variable = "YARD_ACCEL",
        .fallback = "auto",
        .restart = RESTART_NOT_NEEDED,
        .needs = CAPABILITY_AGENT,
        .needless_value = "auto",
        .always_stored = true,
    },
    {0},
};
