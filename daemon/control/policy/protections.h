/*
 * What a request does about protections that are not in force. It tells its caller of each, and
 * lists them in its result as `not_in_force`. With the field `strict`, it fails instead.
 * Every call needs the request's `plan` and `trust` from planning.h, and blocks.
 */
#pragma once

#include "daemon/control/request/request.h"

/* For the project's VM as it is now. */
int protections_check(struct request *request, struct error *error);
/* For a throwaway VM with that plan, before it starts. */
int protections_check_run(struct request *request, const struct plan *plan, struct error *error);
/*
 * Fails a strict request before it starts or restarts the project's VM in vain, and tells nothing.
 * protections_check must follow the start, since another request's may be under way.
 */
int protections_check_ahead(const struct request *request, bool restarts, struct error *error);
