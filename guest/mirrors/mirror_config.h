/*
 * Tells podman that the image cache mirrors a registry. registries.conf has no way to say that of
 * all registries. So a file in registries.conf.d names the usual ones, and any other is given to a
 * new podman in a file of its own, which podman reads before that folder.
 */
#pragma once

#include "common/text_list.h"

#define MIRROR_CONFIG_VARIABLE "CONTAINERS_REGISTRIES_CONF"

/*
 * That file's text, or NULL if none of the registries needs it. One of which podman's settings
 * already speak is left as they have it. Blocks. Caller frees.
 */
char *mirror_config_for(const struct text_list *registries);
/* Whether a table in the text of a registries.conf is about the registry, or a part of it. */
bool mirror_config_mentions(const char *settings, const char *registry);
