/*
 * One run of the program yard-egress, in any of its roles. It inherits none of yardd's
 * descriptors, and little of its environment. What it prints goes to yardd's log, up to a quota.
 * Loop thread only.
 */
#pragma once

#include <sys/types.h>

#include "common/error.h"
#include "common/text_list.h"

struct egress_child;

/* It has ended by itself, and has been freed. `reason` completes "yard-egress …". */
typedef void egress_child_ended(void *context, const char *reason);

/*
 * `settings` are its last arguments, and may be NULL. It gets copies of the two `fds` as its
 * descriptors 3 and 4. The second may be -1.
 */
struct egress_child *egress_child_start(const char *role, const struct text_list *settings,
                                        const int fds[2], egress_child_ended *ended, void *context,
                                        struct error *error);
pid_t egress_child_pid(const struct egress_child *child);
/* A borrowed process handle. */
int egress_child_handle(const struct egress_child *child);
/* Kills it and gives it up, without waiting. Accepts NULL. */
void egress_child_kill(struct egress_child *child);
