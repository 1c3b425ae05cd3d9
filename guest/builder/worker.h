/* The methods of BuildKit's Control service that describe the builder and its cache. */
#pragma once

#include "guest/builder/method.h"

method_function worker_list;
method_function worker_info;
method_function worker_disk_usage;
method_function worker_prune;
