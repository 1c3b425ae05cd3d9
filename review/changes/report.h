/* Describes the chosen changes. It touches no file. */
#pragma once

#include <jansson.h>

#include "review/changes/change.h"

/* Differs whenever an apply would do anything else. */
struct digest_text report_digest(const struct change_list *changes);
/* The member `changes` of a result, as docs/control-protocol.md has it. */
json_t *report_changes(const struct change_list *changes, bool wants_patches);
