/*
 * Asks registries, from the host and with no credentials. A repo must not be able to make the host
 * reach what its VM could not reach unasked. So a host that the user has not named is contacted
 * only at a public address, and only if the project's VM may reach the internet anyway.
 */
#pragma once

#include "common/buffer.h"
#include "daemon/init/survey.h"

enum registry_method {
    REGISTRY_GET,
    REGISTRY_HEAD,
};

struct registry_client;

/* It gives up on all further requests after a quarter of a minute. */
struct registry_client *registry_client_new(struct survey *survey);
/*
 * Follows redirects, and adds the host of each to the survey with `origin`. Adds the start of the
 * page to `body`. Blocks.
 */
int registry_client_request(struct registry_client *client, enum registry_method method,
                            const char *text, const char *origin, struct buffer *body,
                            struct error *error);
/* The URL that a link on a page leads to, or NULL. Pure. Caller frees. */
char *registry_client_resolve(const char *page, const char *link);
void registry_client_free(struct registry_client *client);
