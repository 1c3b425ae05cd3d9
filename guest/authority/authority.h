/* The project's certificate authority, with which the host opens TLS. See docs/authority.md. */
#pragma once

#include "common/text_list.h"
#include "guest/call_function.h"

/*
 * {certificate, names, ports}: has the box, podman and containers trust it. {} withdraws it.
 * {final: true} also has later calls ignored, for a system disk that is about to be saved.
 */
call_function authority_set;
/* Adds to the variables of a command in the box, if there is an authority. Blocks. */
void authority_add_variables(const char *folder, struct text_list *variables);
