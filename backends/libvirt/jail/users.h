#pragma once

#include "common/json.h"

/* Enters a user namespace with the spec's ids. To isolate, also mount, network and IPC ones. */
int users_enter(const json_t *spec, struct error *error);
/* Becomes the first of the spec's ids, keeping capabilities. Only root is not that already. */
int users_become_owner(const json_t *spec, struct error *error);
