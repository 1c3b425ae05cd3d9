/*
 * The resolver process. It asks the C library, so a name means what it means to any program on the
 * host: /etc/hosts, search domains, mDNS and a VPN's split DNS all count. Those calls block, open
 * files and talk to local services, none of which the filtering process may do. This process is
 * given only checked names, and never a byte of the guest's streams.
 */
#pragma once

#include "common/error.h"

/* Answers requests on `fd` with as many threads as it needs, until the peer hangs up. */
int resolver_service_run(int fd, struct error *error);
