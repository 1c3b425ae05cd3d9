/* Requests to podman, each on a connection of its own. They block, for as long as podman takes. */
#pragma once

#include "common/http/http_message.h"

/* `request` has its fields and body. Gives the reply's status, or 0 if none came. */
unsigned podman_send(const char *socket, const char *method, const char *url,
                     struct http_message *request, struct http_message *reply);
