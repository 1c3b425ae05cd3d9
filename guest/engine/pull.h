/* Prepares a client's request for a pull, so that the image cache can serve it. Pure. */
#pragma once

#include "common/http/engine_url.h"
#include "common/http/http_message.h"

/* NULL unless the request is a pull from a registry that can have a mirror. Caller frees. */
char *pull_registry(const char *method, const struct engine_url *url);
/* podman gives a login only to the host that it is for. This adds the same one for the mirror. */
void pull_extend_login(struct http_message *request, const char *registry);
/* The same for all the logins in the head of a classic build. NULL if it has none. Caller frees. */
char *pull_extend_build_logins(const char *head);
