/* Writes the specs that yard-jail carries out. Every call blocks. */
#pragma once

#include "backends/backend.h"

int confine_hypervisor(const struct backend_spec *vm, const char *domain, struct error *error);
int confine_file_server(const struct backend_spec *vm, const struct task *task,
                        struct error *error);
int confine_service(const char *spec_path, const char *record, struct error *error);
