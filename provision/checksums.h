/* A list of checksums, as sha256sum writes it. Pure. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

/*
 * The digest of the file `name`, as "sha256:…", or NULL. It takes CRLF, a byte order mark and
 * capitals, and passes over lines about other files. Caller frees.
 */
char *checksums_find(const struct buffer *list, const char *name, struct error *error);
