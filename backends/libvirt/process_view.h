/* Reads from /proc what a VM's processes really have and can do. Every call blocks. */
#pragma once

#include "backends/backend.h"

/* The backend's `inspect`. */
void process_view_fill(const struct backend_vm *vm, struct backend_view *view,
                       const struct task *task);
/* Its `measure`. */
void process_view_measure(const struct backend_vm *vm, struct backend_usage *usage,
                          const struct task *task);
/* A running VM's RAM, with O_RDONLY or O_WRONLY; -1 with errno set otherwise. */
int process_view_open_ram(const char *folder, int access);
