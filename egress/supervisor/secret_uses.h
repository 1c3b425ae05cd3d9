/* Counts the requests that got a secret, and tells yardd in batches. Unlike a verdict, none is
 * dropped. */
#pragma once

#include "common/net/endpoint.h"

void secret_uses_note(const char *name, const struct endpoint *endpoint);
/* Sends all that has been noted, now. */
void secret_uses_flush(void);
