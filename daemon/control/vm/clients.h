/* What `up` and `env` give to point the caller's docker and podman at a VM. Both calls block. */
#pragma once

#include "daemon/control/request/request.h"

/* Adds `variables`, `socket` and `project` to the result. A null variable must be unset. */
int clients_describe(struct request *request, struct error *error);
/* Tells the caller, once for each project, that their own registry logins are not in use. */
void clients_mention_logins(const struct request *request);
