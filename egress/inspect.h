/*
 * Finds the site that a client asks a server for: the TLS server name, or each HTTP request's host.
 * Nothing passes before it is checked. Ports 80 and 443 must carry one of the two, or SSH; on other
 * ports, what is neither passes.
 */
#pragma once

#include "common/buffer.h"
#include "common/net/endpoint.h"

struct inspector;

/* `host` is NULL when the site should be there but cannot be read. */
typedef bool inspector_judge(void *context, const char *host);

/* With a `proxy`, requests are also addressed to it. The endpoint and proxy are borrowed. */
struct inspector *inspector_new(const struct endpoint *endpoint, const char *proxy,
                                inspector_judge *permits, void *context);
/* Appends what may go on to `output`. Gives false if the connection must end. */
bool inspector_feed(struct inspector *inspector, const char *data, size_t length,
                    struct buffer *output);
/* Watches the server's side for its consent to an upgrade, after which all passes. */
void inspector_overhear(struct inspector *inspector, const char *data, size_t length);
void inspector_free(struct inspector *inspector);
