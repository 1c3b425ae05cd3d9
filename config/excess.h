/*
 * What one plan lets a VM do that another forbids, for the rows of config/keys.c. Pure.
 *
 * These go by effect, and not by spelling: a rule that a wider one has replaced is no excess.
 */
#pragma once

#include "model/plan.h"

/* Adds sentences on what the plan that a VM `has` permits, and the one that is `asked` does not. */
typedef void excess_function(const struct plan *has, const struct plan *asked,
                             struct text_list *sentences);

excess_function excess_of_mode, excess_of_rules, excess_of_host_ports, excess_of_variables;
excess_function excess_of_http, excess_of_asking, excess_of_secrets;
excess_function excess_of_mounts, excess_of_worktrees, excess_of_readonly, excess_of_hooks;
excess_function excess_of_hidden, excess_of_git, excess_of_guest_only;
excess_function excess_of_bind, excess_of_forwarded_ports;
excess_function excess_of_logins, excess_of_ssh_agent, excess_of_isolation;
