/* yard-share, in its jail, serving all of a VM's shares. Every call blocks. */
#pragma once

#include "backends/backend.h"

/* The VM must run already. */
int file_server_start(const struct backend_spec *vm, const char *socket, const struct task *task,
                      struct error *error);
/* Fails if this host cannot run it. */
int file_server_try(const struct task *task, struct error *error);
/* Its last words. Caller frees. */
char *file_server_complaints(const char *folder);
/* Adds the last few things that it had to tell the user, unless that was long ago. */
void file_server_notices(const char *folder, struct text_list *notices);
