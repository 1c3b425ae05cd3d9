/* What other operations must know of workspaces. */
#pragma once

#include "daemon/control/request/request.h"

/*
 * Fails if removing the request's project would lose somebody's work: a project's workspaces, or a
 * workspace's unapplied changes and unfetched commits. Blocks.
 */
int workspaces_check_removal(struct request *request, struct error *error);
