/* What a policy lets a guest ask the host's resolver. Pure. */
#pragma once

#include "model/policy.h"

/* `name` is clean, and `type` is DNS's number for a type of record. */
enum policy_verdict lookup_rules_judge(const struct policy *policy, const char *name,
                                       uint16_t type);
/* Whether a refusal belongs in the log. Programs ask much that no grant would help them with. */
bool lookup_rules_is_notable(const char *name, uint16_t type);
/* Whether the records are kept from the guest even if the name is permitted. */
bool lookup_rules_withhold(const struct policy *policy, uint16_t type);
