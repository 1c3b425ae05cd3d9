/* Makes a list from egress_log_list fit to be shown. Pure, so for any thread. */
#pragma once

#include "model/hint.h"

/*
 * Gives each entry `allowed_now`, `obstacle`, `command` and `advice`, in place. A refused look-up
 * is left out if a connection to that name was refused for the same reason, since only that one has
 * the port.
 */
void egress_report_add_hints(json_t *entries, const struct hint_basis *basis);
/* See suggestion_to_json. */
json_t *egress_report_suggest(const json_t *entries, const struct hint_basis *basis);
