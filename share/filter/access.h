/* What `share.hide`, `share.readonly` and the shares themselves say of an absolute path. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* A link counts as a folder and as a file, since it may lead to either. */
bool access_is_hidden(const char *path, mode_t type);
/* By the share that it is in, which no rule for worktrees relaxes. */
bool access_is_fixed(const char *path);
/* By that, or by the rules of a checkout that it is in. */
bool access_is_readonly(const char *path, mode_t type);
/* Whether it is a share, a read-only folder's parent or the like, which must keep its place. */
bool access_is_pinned(const char *path);
/* Whether something below it has a rule, which a link in its place would lead away from. */
bool access_has_rule_below(const char *path);

/* Whether a checkout's rules would protect this path in it. */
bool access_protects_in_checkout(const char *relative, mode_t type);
/* Whether checkouts have any. */
bool access_has_checkout_rules(void);
