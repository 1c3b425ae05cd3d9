/* One entry of the egress log, and what other rules would have made of it. Pure. */
#pragma once

#include "common/net/port_list.h"
#include "model/policy.h"

struct decision {
    struct endpoint endpoint; /* its port is RULE_ANY_PORT for a look-up */
    enum policy_verdict verdict;
    struct judged_address judged;
};

/* Whether it is about a port of the host's loopback, asked for by the name that reaches it. */
bool decision_is_for_host_port(const struct decision *decision);
/* The address that was asked for, or that its name led to. */
struct judged_address decision_address(const struct decision *decision);
/* A verdict that no rule has a say in stays as it is. `host_ports` may be NULL. */
enum policy_verdict decision_judge_again(const struct decision *decision,
                                         const struct policy *policy,
                                         const struct port_list *host_ports);
/* The rule that allows this destination and little else. Caller frees. */
char *decision_own_rule(const struct decision *decision);
