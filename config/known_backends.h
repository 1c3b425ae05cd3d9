/* What config_know_backends was told, since config/ lies below the backends. */
#pragma once

#include "config/config.h"

/* The default first, then NULL. */
const char *const *known_backends_names(void);
/* Blocks. */
int known_backends_fit(struct plan *plan, struct error *error);
