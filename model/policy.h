/* Decides what a guest may reach. Pure: it resolves and dials nothing. */
#pragma once

#include "model/rule.h"

#define AUTO_POLICY __attribute__((cleanup(policy_free)))
/* The block that such VPN clients use unless they are told otherwise. */
#define POLICY_USUAL_FAKE_RANGE "198.18.0.0/15"

/* From the narrowest to the widest. */
enum policy_mode {
    POLICY_NONE,
    POLICY_ALLOWLIST,
    POLICY_PUBLIC,
    POLICY_OPEN,
};

enum policy_effect {
    POLICY_DENY,
    POLICY_ALLOW_PUBLIC, /* allows, but never unlocks an address that `public` refuses */
    POLICY_ALLOW,
};

enum policy_verdict {
    VERDICT_ALLOWED,
    VERDICT_OFFLINE,
    VERDICT_DENIED,
    VERDICT_UNLISTED,
    VERDICT_PRIVATE,
    VERDICT_LINK_LOCAL,
    VERDICT_HOST,
    VERDICT_LOOPBACK,
    VERDICT_MULTICAST,
    VERDICT_OTHER_VM,
    VERDICT_OWN_PAGE,
    VERDICT_UNREADABLE,
    VERDICT_NAMELESS,
    /* The policy permits these, and something else stood in the way. */
    VERDICT_PROXY_REFUSED,
    VERDICT_PROXY_LOGIN,
    VERDICT_PROXY_FAILED,
    VERDICT_PROXY_UNREACHABLE,
    VERDICT_CONNECTION_LIMIT,
    VERDICT_LOOKUP_LIMIT,
    /* Of a connection that was held for the user's answer. */
    VERDICT_REJECTED,
    VERDICT_UNANSWERED,
    VERDICT_APPROVAL_LIMIT,
    /* Of the broker. */
    VERDICT_HTTP_RULE,
    VERDICT_BAD_REQUEST,
    VERDICT_UNVERIFIED,
    VERDICT_NO_SECRET,
    VERDICT_NO_AUTHORITY,
    VERDICT_AUTHORITY_REJECTED,
    VERDICT_LAST = VERDICT_AUTHORITY_REJECTED,
};

/* The kind of change that would lift a refusal. */
enum policy_cure {
    CURE_NONE, /* no rule has a say in it */
    CURE_GRANT,
    CURE_MODE,
    CURE_HOST_PORT,
};

/* The address on which a verdict rests. There is none if the name alone has decided. */
struct judged_address {
    bool known;
    bool host_owned;
    struct address address;
};

struct policy_entry {
    struct rule rule;
    enum policy_effect effect;
};

struct policy {
    enum policy_mode mode;
    bool asks; /* a connection that is only unlisted waits for the user's answer */
    struct policy_entry *entries;
    size_t count;
    /* Where the host's VPN client takes the addresses from that it makes up for names. */
    struct address_range *fake_ranges;
    size_t fake_count;
};

extern const char *const policy_mode_names[];

/* An unknown name reads as POLICY_NONE. */
enum policy_mode policy_mode_parse(const char *name);
int policy_add(struct policy *policy, const char *rule, enum policy_effect effect,
               struct error *error);
/* Fails unless `text` is a range that lies within one private block. */
int policy_add_fake_range(struct policy *policy, const char *text, struct error *error);
/* A name that leads to such an address counts as public. The address by itself does not. */
bool policy_is_fake_address(const struct policy *policy, const struct address *address);
/* Whether it lies in the usual block, which no real network uses. */
bool policy_looks_fake(const struct address *address);
/* Overwrites `to`, and frees nothing that it held. */
void policy_copy(struct policy *to, const struct policy *from);
void policy_free(struct policy *policy);

/* Whether a name may be looked up and, unless `port` is RULE_ANY_PORT, used on that port. */
enum policy_verdict policy_check_name(const struct policy *policy, const char *name, uint16_t port);
/* Whether an address may be dialled. `name` is what led to it, or NULL. */
enum policy_verdict policy_check_address(const struct policy *policy, const char *name,
                                         const struct address *address, uint16_t port,
                                         bool host_owned);

const char *policy_verdict_text(enum policy_verdict verdict);
/* Gives false for a text that no verdict has. */
bool policy_verdict_parse(const char *text, enum policy_verdict *verdict);
enum policy_cure policy_verdict_cure(enum policy_verdict verdict);
/* Whether it was not the policy that stood in the way, but a proxy or a limit. */
bool policy_verdict_is_obstacle(enum policy_verdict verdict);
/* What else the user can do about a refusal that has CURE_NONE, or NULL. */
const char *policy_verdict_advice(enum policy_verdict verdict);
