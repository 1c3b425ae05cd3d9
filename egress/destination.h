/* Where a connection leads, and what the current rules say of that. */
#pragma once

#include "egress/filters/filter.h"
#include "egress/resolver/messages.h"

struct destination {
    struct filter_target target;
    bool named;
    bool approved; /* by the user, for this one connection */
    struct resolver_addresses addresses;
    struct judged_address refused; /* the last that the rules refused, for the log */
};

/* It has no addresses yet. */
struct destination destination_of(const struct endpoint *endpoint);

/* Whether yard's own page has that port on the host, wherever this connection leads. */
bool destination_has_guarded_port(const struct destination *destination);
enum policy_verdict destination_judge_name(const struct destination *destination);
/* Whether the user should be asked, since nothing else speaks against it. */
bool destination_needs_approval(const struct destination *destination);
/* Once the rules permit it by themselves, it rests on them alone, and so ends with a timed grant.
 */
void destination_drop_needless_approval(struct destination *destination);
/* Gives the first refusal of one of its addresses, if there is any. */
enum policy_verdict destination_judge_addresses(struct destination *destination);
/* Gives the verdict on an address that it dropped, if it dropped any. */
enum policy_verdict destination_drop_refused(struct destination *destination,
                                             bool port_leads_into_vm);
/* Logs the verdict, with the address on which it rests. */
void destination_note(const struct destination *destination, enum policy_verdict verdict);
bool destination_may_be_host(const struct destination *destination);
/* Whether it is a name such as localtest.me, with which everyone means their own machine. */
bool destination_is_own_loopback(const struct destination *destination);
