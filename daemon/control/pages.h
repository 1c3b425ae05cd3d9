/*
 * Cuts the list in a result into pages. The operation runs once, for the first page, and the rest
 * of its list is kept here for a while. So the pages show one moment, in the list's own order,
 * however it changes meanwhile. Both calls are for a request's thread.
 */
#pragma once

#include "daemon/control/operation_table.h"

/* Cuts `request->result` down to the first page, if the request has a `limit`. */
void pages_first(const struct operation_row *row, struct request *request);
/* Fills `request->result` with the page that `after` names. */
int pages_next(const struct operation_row *row, struct request *request, struct error *error);
