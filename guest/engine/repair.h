/* Runs the repairs of repairs/table.c on a request. */
#pragma once

#include "common/http/engine_url.h"
#include "common/http/http_message.h"
#include "guest/engine/repairs/table.h"

bool repair_is_needed(const char *method, const struct engine_url *url);
/* The repair for the reply to a request that upgrades its connection, or NULL. */
upgrade_function *repair_for_upgrade(const char *method, const struct engine_url *url);
/* The target for a request that is not held, or NULL if it stays. Caller frees. */
char *repair_target(const char *method, const char *target);
/*
 * Gives true if it has filled `answer`. Otherwise `request`, which it may have changed, is still to
 * go to podman. Blocks.
 */
bool repair_request(const char *podman_socket, struct http_message *request,
                    struct http_message *answer);
