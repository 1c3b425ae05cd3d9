/* virtiofsd, either QEMU's old one or the Rust one, serving all of a VM's shares. */
#pragma once

#include "backends/backend.h"

int file_server_start(const struct backend_spec *vm, const char *socket, uint64_t *file_limit,
                      const struct task *task, struct error *error);
/* The caller frees these. The first gives NULL if it is not installed. */
char *file_server_find(const struct task *task);
char *file_server_complaints(const char *folder);
