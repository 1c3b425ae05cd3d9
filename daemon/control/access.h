/* Holds a request to its client's scope. The operations themselves need not know of scopes. */
#pragma once

#include "daemon/control/operation_table.h"

/*
 * Refuses a request that its scope does not cover. Otherwise it rewrites `request->message` to have
 * the scope's settings, and to name its project by id. It blocks.
 */
int access_check(const struct operation_row *row, struct request *request, struct error *error);
/* Takes out of the result what the scope may not see. */
void access_filter_result(const struct operation_row *row, struct request *request);
