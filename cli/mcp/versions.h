/*
 * The revisions of the Model Context Protocol, and what differs between them. Up to 2025-11-25 a
 * client chooses one with `initialize`. From 2026-07-28 on, each request names its own, and is
 * called stateless here.
 */
#pragma once

#include "common/json.h"

/* The revision to answer `initialize` with. */
const char *versions_negotiate(const char *wanted);
bool versions_has_batches(const char *version);

bool versions_is_stateless(const json_t *params);
/* The error response to a stateless request that cannot be served, or NULL. */
json_t *versions_refuse(json_t *id, const json_t *params);

/* The results of `initialize` and of `server/discover`. */
json_t *versions_introduce(const char *version);
json_t *versions_discover(void);

/* Each adds to `result` what a stateless client expects, and gives it back. */
json_t *versions_mark_complete(json_t *result);
json_t *versions_mark_cacheable(json_t *result);
