/* Carries the TCP connections that programs make to the world outside the guest. */
#pragma once

#include "common/error.h"

int tcp_start(struct error *error);
