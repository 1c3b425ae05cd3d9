/*
 * Stored files that yard can make again if they are damaged, but must not take from a newer yard.
 */
#pragma once

#include "common/json.h"

/* As json_read_stored, except that a damaged file reads like a missing one. Blocks. */
int repairable_read(const char *path, json_int_t version, json_t **object, struct error *error);
