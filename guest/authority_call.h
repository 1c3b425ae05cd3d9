/* The call with which yardd hands over the project's certificate authority. */
#pragma once

#include "guest/call_function.h"

/*
 * {certificate, names, ports}: has the box, podman and containers trust it. {} withdraws it.
 * {final: true} also has later calls ignored, for a system disk that is about to be saved.
 */
call_function authority_call_set;
