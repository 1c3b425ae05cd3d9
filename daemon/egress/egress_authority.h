/* Answers what yard-egress asks because it may not do it itself. Loop thread only. */
#pragma once

#include "daemon/egress/egress_child.h"
#include "daemon/egress/egress_messages.h"

/* A process that is started when it is asked for, and that ends when it has been idle. */
struct egress_helper {
    struct egress_child *child;
    int64_t next_start; /* the earliest time at which another may be started */
};

/* A zeroed struct is ready. */
struct egress_authority {
    struct egress_helper resolver, cache;
};

/* Goes by yardd's own `rules`, whatever the process believes. */
void egress_authority_answer(struct egress_authority *authority, const struct egress_rules *rules,
                             const struct egress_message *question,
                             struct egress_messages *messages);
/* Ends the process of the image cache, so that the next one has new settings. */
void egress_authority_end_cache(struct egress_authority *authority);
/* Ends both helpers. */
void egress_authority_withdraw(struct egress_authority *authority);
