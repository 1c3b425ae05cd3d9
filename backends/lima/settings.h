/* What yard puts in place of a Lima template's own settings. The caller frees each result. */
#pragma once

#include "backends/backend.h"

/* An expression for `--set`. `vm_type` is NULL to leave it. Blocks. */
char *settings_expression(const struct backend_spec *spec, const char *vm_type,
                          struct error *error);
/* Refuses a plan that Lima would read as something else. Pure. */
int settings_check_plan(const struct plan *plan, struct error *error);
/* Lima merges in its user-wide defaults, so its final `config` is checked again. Pure. */
int settings_confirm(const json_t *config, const struct plan *plan, struct error *error);
