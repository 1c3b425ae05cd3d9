/* What answers one kind of request from yardd. guest/calls.c has the table of them. */
#pragma once

#include "common/json.h"

/* `result` is an empty object, to which it adds its answer. */
typedef int call_function(const json_t *request, json_t *result, struct error *error);
