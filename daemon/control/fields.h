/* Checks a request against its operation's row. */
#pragma once

#include "daemon/control/operation_table.h"

/*
 * Gives a new message with only the fields that the operation takes, so an operation can read
 * nothing that was not checked. Nulls are left out. A field of the wrong type is an error.
 */
json_t *fields_check(const struct operation_row *row, const json_t *message, struct error *error);
