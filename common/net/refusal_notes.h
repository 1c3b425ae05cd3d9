/* The sentences with which yard tells of refusals, wherever a command has failed. */
#pragma once

#include "common/json.h"
#include "common/text_list.h"

/* Adds a sentence for each of the latest refusals among `destinations`, as `net` gives them. */
void refusal_notes_add(struct text_list *notes, const json_t *destinations);
