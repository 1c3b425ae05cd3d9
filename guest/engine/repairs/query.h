/* The kinds of value that Docker's API has in a query. */
#pragma once

#include "common/http/engine_url.h"
#include "common/json.h"

bool query_flag(const struct engine_url *url, const char *name);
/* The filters as {NAME: [VALUE]}, in whichever form they came. NULL if they are malformed. */
json_t *query_filters(const struct engine_url *url);
void query_set_json(struct engine_url *url, const char *name, const json_t *value);
