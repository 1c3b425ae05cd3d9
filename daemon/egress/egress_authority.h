/* Answers what yard-egress asks because it may not do it itself. Loop thread only. */
#pragma once

#include "daemon/egress/egress_child.h"
#include "daemon/egress/egress_messages.h"

/* A zeroed struct is ready. */
struct egress_authority {
    struct egress_child *resolver;
    int64_t next_resolver; /* the earliest time at which another may be started */
};

/* Goes by yardd's own `rules`, whatever the process believes. */
void egress_authority_answer(struct egress_authority *authority, const struct egress_rules *rules,
                             const struct egress_message *question,
                             struct egress_messages *messages);
/* Ends the resolver process, if there is one. */
void egress_authority_withdraw(struct egress_authority *authority);
