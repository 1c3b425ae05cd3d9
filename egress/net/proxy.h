/* Chooses the upstream proxy for a destination, so that the policy still applies behind one. */
#pragma once

#include "model/egress_rules.h"

/* The proxy's URL, or NULL for none. Caller frees. */
char *proxy_for(const struct proxy_settings *settings, const struct endpoint *endpoint);
/* Most proxies refuse a tunnel to port 80, and want each request addressed to them instead. */
bool proxy_takes_plain_http(const char *proxy, const struct endpoint *endpoint);
/* "http://HOST". Caller frees. */
char *proxy_origin(const char *host);
