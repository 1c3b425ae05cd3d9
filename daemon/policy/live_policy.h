/*
 * The one owner of what a project's VMs may do now: its plan, its grants, its secrets, and the
 * variables that name its proxy and SSH agent. The project's VM, its runs and its builders all
 * follow it.
 *
 * The policy only moves forward. Whoever wants to change it takes its lock, and only then reads or
 * writes the stored config and grants, and publishes what it read. So no request can publish what
 * was stored before another request's change. Each change of the rules has the next generation.
 */
#pragma once

#include "common/os/latch.h"
#include "daemon/policy/scope.h"

struct live_policy;

/* On the loop's thread. */

/* It refuses everything until something is published. The caller is its first holder. */
struct live_policy *live_policy_new(const struct project *project);
struct live_policy *live_policy_hold(struct live_policy *policy);
void live_policy_release(struct live_policy *policy);
/* It lasts until the loop next turns. */
struct policy_view live_policy_view(const struct live_policy *policy);
/* The VM is starting with the present variables, so from now on they count as chosen. */
void live_policy_settle_environment(struct live_policy *policy);

/* If a secret lacks its value, as after a restart of yardd, this tries for it in the background. */
void live_policy_seek_secrets(struct live_policy *policy);

/*
 * Replaces the ports that every policy keeps its VMs from; see guarded_ports.h. `hosts`, which may
 * be NULL, lasts until that holds for all of them.
 */
void live_policy_guard_ports(const struct port_list *ports, struct latch *hosts);

/* What a follower must add to if it takes time to obey. Either may be NULL. */
struct policy_latches {
    struct latch *hosts;  /* until no older rules can let anything through */
    struct latch *guests; /* until the guest's own firewall has the new ones too */
};

struct policy_follower_handler {
    /* There is a new generation. May be NULL. */
    void (*rules_changed)(void *context, const struct policy_latches *latches);
    /* Something was published, whether or not the rules differ. May be NULL. */
    void (*published)(void *context);
};

struct policy_follower;

/* The follower holds the policy. */
struct policy_follower *live_policy_follow(struct live_policy *policy,
                                           const struct policy_follower_handler *handler,
                                           void *context);
/* Accepts NULL. */
void live_policy_unfollow(struct policy_follower *follower);

/* On any other thread, while the caller's VM holds the policy. These block. */

#define AUTO_POLICY_LOCK __attribute__((cleanup(live_policy_unlock_at)))

/* Gives `policy`, for a variable that unlocks it. Both accept NULL. */
struct live_policy *live_policy_lock(struct live_policy *policy);
void live_policy_unlock_at(struct live_policy **policy);

/* Copies the variables that a caller chose for the VM. Gives false if none has chosen any. */
bool live_policy_chosen_environment(struct live_policy *policy, struct text_list *environment);

struct policy_change {
    const struct plan *plan;             /* NULL to keep it */
    const struct grant_list *grants;     /* likewise */
    const struct text_list *environment; /* NULL to keep it */
    bool environment_is_chosen;          /* rather than a stand-in until some caller chooses */
};

/*
 * Needs the lock. When it returns, the change holds on the host for every follower. `guests`, which
 * may be NULL, lets the caller wait for their firewalls as well. Each publication reads the
 * secrets' definitions anew.
 */
void live_policy_publish(struct live_policy *policy, const struct policy_change *change,
                         struct latch *guests);
/*
 * Takes the lock, and publishes nothing but the secrets and the authority as they are now. It fails
 * if one of them cannot be had; the rest hold all the same.
 */
int live_policy_renew_terms(struct live_policy *policy, struct latch *guests, struct error *error);
