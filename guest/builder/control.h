/* The methods of BuildKit's Control service that begin, follow and finish a build. */
#pragma once

#include "guest/builder/method.h"

method_function control_solve;
method_function control_status;
