/* How one VM's rules follow from its project's policy. Pure. */
#pragma once

#include "model/egress_rules.h"
#include "model/grant.h"
#include "model/plan.h"

/* A project's policy at one generation. Everything is borrowed. */
struct policy_view {
    uint64_t generation;
    const struct plan *plan; /* NULL until there is one */
    const struct grant_list *grants;
    const struct text_list *environment;   /* with the proxy and the SSH agent */
    const struct broker_terms *terms;      /* may be NULL */
    const struct port_list *guarded_ports; /* likewise */
};

/* A zeroed struct gives a VM nothing. */
struct policy_scope {
    enum policy_mode widest_mode;
    bool host_ports; /* it gets those of the plan */
    bool ssh_agent;  /* it gets the user's, while the plan says so */
    bool secrets;    /* it may use those of the plan */
    /* One more host that it may reach, even if the project's mode is none. May be NULL. */
    const char *extra_rule;
    /* The variables that name its proxy and SSH agent, or NULL for the project's. */
    const struct text_list *environment;
};

/* That of the project's own VM, which gets all. */
extern const struct policy_scope policy_scope_whole;
/* That of a throwaway VM, which never gets more than its own plan had. Borrows `environment`. */
struct policy_scope policy_scope_of_run(const struct plan *plan,
                                        const struct text_list *environment);

/* Fills empty rules. */
void policy_scope_apply(const struct policy_scope *scope, const struct policy_view *view,
                        struct egress_rules *rules);
/* Whether every VM would get the same rules from both. */
bool policy_views_agree(const struct policy_view *a, const struct policy_view *b);
