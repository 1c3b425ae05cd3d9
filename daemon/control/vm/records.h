/* The records of the runs that a request may see. It blocks. */
#pragma once

#include "daemon/control/request/request.h"

/* `wanted` is an id or "last". The caller owns the result. */
json_t *records_find(const struct request *request, const char *wanted, struct error *error);
