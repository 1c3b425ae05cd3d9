#pragma once

#include "backends/backend.h"

/* The backend's `examine`. */
void examine_host(const struct backend_needs *needs, json_t *findings, const struct task *task);
