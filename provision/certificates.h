#pragma once

#include "common/os/task.h"

/* The authorities that the host trusts and the image does not, as PEM. Blocks. Caller frees. */
char *certificates_extra(const char *image, const struct task *task);
/* All that the host trusts, with those in the file `own`, which may be NULL. Likewise. */
char *certificates_of_host(const char *own);
