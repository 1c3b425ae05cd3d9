/*
 * Finds the site that a client asks a server for: the TLS server name, or each HTTP request's host.
 * No site passes before it is checked. Ports 80 and 443 must carry one of the two, or SSH. On other
 * ports, what is neither passes; so do first bytes that could still be either, since their sender
 * may be waiting for an answer.
 */
#pragma once

#include "common/buffer.h"
#include "common/net/endpoint.h"

struct inspector;

/* `host` is NULL if the site cannot be read, and "" if a client on port 80 or 443 names none. */
typedef bool inspector_judge(void *context, const char *host);

struct inspector *inspector_new(uint16_t port, inspector_judge *permits, void *context);
/* Appends what may go on to `output`. Gives false if the connection must end. */
bool inspector_feed(struct inspector *inspector, const char *data, size_t length,
                    struct buffer *output);
/* Watches the server's side for its consent to an upgrade, after which all passes. */
void inspector_overhear(struct inspector *inspector, const char *data, size_t length);
/* Whether all that follows passes as it is. */
bool inspector_is_done(const struct inspector *inspector);
/* Accepts NULL. */
void inspector_free(struct inspector *inspector);
