/* Carries the datagrams that the default route sends into the tun device to yard-egress. */
#pragma once

#include "common/error.h"

int udp_start(struct error *error);
