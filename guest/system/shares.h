#pragma once

#include "guest/call_function.h"

/* Holds the file server's descriptor limit, once shares are mounted. */
#define SHARES_LIMIT_FILE "/run/yard/file-limit"

/*
 * {disposable, shares: [{path, overlay}], project, guest_only: [relative], file_limit}. The file
 * server shows share N as folder N of one file system; each is bound to its host path, parents
 * first. A disposable VM also gets /results, and powers off if yardd goes away.
 */
call_function shares_mount;
