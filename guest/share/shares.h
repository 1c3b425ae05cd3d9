#pragma once

#include "guest/call_function.h"

/*
 * {disposable, shares: [{path, file, overlay}], project, guest_only: [relative]}. The file server
 * shows share N as folder N of one file system; each is bound to its host path, parents first.
 */
call_function shares_mount;

/* If the shares are mounted, begins to repeat the host's changes in them. */
void shares_follow_host(void);
