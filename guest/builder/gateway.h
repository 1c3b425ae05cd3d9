/* BuildKit's gateway service, through which a client has the Dockerfile frontend do a build. */
#pragma once

#include "guest/builder/method.h"

method_function gateway_ping;
method_function gateway_solve;
method_function gateway_return;
