/* Why a container may not bind a host path, and what the user can do about it. */
#pragma once

#include "common/error.h"
#include "model/plan.h"

/* `path` is absolute, and is in none of the plan's shares. Always gives -1. Blocks. */
int bind_refusal_explain(const struct plan *plan, const char *path, struct error *error);
/* Fails for a path in a share that the VM does not have after all. Blocks. */
int bind_refusal_check_shared(const struct plan *plan, const char *path, struct error *error);
