/* Chooses the upstream proxy for a destination, so that the policy still applies behind one. */
#pragma once

#include "model/egress_rules.h"

/*
 * The URL of the proxy that curl would choose, or NULL for none. The port stands in for the scheme:
 * 80 is http, 443 is https, and any other has only ALL_PROXY. Caller frees.
 */
char *proxy_for(const struct proxy_settings *settings, const struct endpoint *endpoint);
/*
 * The same, for a destination that has no such proxy and cannot be reached directly. It may well be
 * HTTPS on another port, for which curl would have taken HTTPS_PROXY.
 */
char *proxy_of_last_resort(const struct proxy_settings *settings, const struct endpoint *endpoint);
/* Whether any port of the host has a proxy. */
bool proxy_may_serve(const struct proxy_settings *settings, const char *host);

/* Most proxies refuse a tunnel to port 80, and want each request addressed to them instead. */
bool proxy_takes_plain_http(const char *proxy, const struct endpoint *endpoint);
/* What an HTTP proxy means if it answers with this status in place of a connection. */
enum policy_verdict proxy_verdict_of_status(long status);
/* "HOST", or "[HOST]" for an IPv6 address. Caller frees. */
char *proxy_url_host(const char *host);
