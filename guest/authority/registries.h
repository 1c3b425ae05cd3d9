/*
 * podman reads the system's roots once, but a registry's own folder of certificates at each
 * request. So the authority is linked into such a folder for each name that has no wildcard.
 */
#pragma once

#include "common/json.h"
#include "common/text_list.h"

/* Adds the folders' names for a request's `names` and `ports`. Pure. */
int registries_list(const json_t *request, struct text_list *registries, struct error *error);
/* Afterwards just these folders in `parent` have the link. Blocks. */
int registries_link(const char *parent, const struct text_list *registries, struct error *error);
