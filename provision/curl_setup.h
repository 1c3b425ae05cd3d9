#pragma once

#include <curl/curl.h>

#include "common/os/task.h"

/* Points a handle at an http or https URL, with the caller's proxy and certificate authorities. */
void curl_setup(CURL *curl, const char *url, const struct task *task);
