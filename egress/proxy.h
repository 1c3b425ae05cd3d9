/* yardd as a company proxy's client, so that the policy still applies behind one. */
#pragma once

#include "common/buffer.h"
#include "common/json.h"
#include "common/net/endpoint.h"

/* The proxy that the caller's settings choose for a destination, or NULL. Caller frees. */
char *proxy_for(const json_t *settings, const struct endpoint *endpoint);
/* Most proxies refuse a tunnel to port 80, and want each request addressed to them instead. */
bool proxy_takes_plain_http(const char *proxy, const struct endpoint *endpoint);
/* A non-blocking socket: a tunnel, or for plain HTTP the proxy itself. Blocks. */
int proxy_connect(const char *proxy, const struct endpoint *endpoint);
/* Appends a request's head, addressed to the proxy. `url` is the path in its first line. */
void proxy_address_request(const char *proxy, const char *host, const struct buffer *head,
                           const char *url, struct buffer *output);
