/* The target of a request to the engine, such as "/v1.44/containers/create?name=web". */
#pragma once

#include <stdbool.h>

#include "common/text_list.h"

#define AUTO_ENGINE_URL __attribute__((cleanup(engine_url_free)))

/*
 * yardd adds this field to a request: the VM's ports that are others on the host, as
 * "80/tcp=18080".
 */
#define ENGINE_MOVED_PORTS "Yard-Moved-Ports"

/*
 * yardd posts to this, and yard-builder keeps the connection. When a build fails, the builder
 * writes its age in milliseconds and half-closes. yardd answers with its hints, each after a line
 * feed.
 */
#define ENGINE_REFUSALS_PATH "/yard-refusals"

struct engine_url {
    char *version; /* "/v1.44", or "" */
    bool libpod;   /* it is podman's own API, and not Docker's */
    char *path;    /* "/containers/create" */
    char *query;   /* "name=web", still encoded */
};

/* Replaces what `url` held. */
void engine_url_parse(struct engine_url *url, const char *text);
/* Whether the connection stops being HTTP, even if the client does not ask for an upgrade. */
bool engine_url_is_hijacked(const struct engine_url *url);
/* Caller frees. */
char *engine_url_format(const struct engine_url *url);
/* The first value of that name, or "". Caller frees. */
char *engine_url_get(const struct engine_url *url, const char *name);
/* Adds every value of that name. */
void engine_url_get_all(const struct engine_url *url, const char *name, struct text_list *values);
void engine_url_add(struct engine_url *url, const char *name, const char *value);
/* Replaces all values of that name. NULL removes them. */
void engine_url_set(struct engine_url *url, const char *name, const char *value);
/* Makes text fit for a query or for one step of a path. Caller frees. */
char *engine_url_encode(const char *text);
void engine_url_free(struct engine_url *url);
