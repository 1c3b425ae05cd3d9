/* The types of value for secrets, HTTP rules and approvals. Pure. */
#pragma once

#include "config/values.h"

extern const struct value_type value_secret_name, value_http_rule, value_ask_timeout;
