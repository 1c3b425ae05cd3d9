/*
 * A document is a config as config_parse gives it: JSON whose keys and values have been checked.
 * Documents are merged, and only then read into a plan. Pure.
 */
#pragma once

#include "config/keys.h"

/* Borrowed, and NULL if the document does not have the key. */
json_t *document_get(const json_t *document, const struct key *key);
/* Takes over the value, and adds the sections that it lies in. */
void document_set(json_t *document, const struct key *key, json_t *value);
/* Lists add up and maps merge. Any other value of `later` replaces the one that was there. */
void document_merge(json_t *document, const json_t *later);
/* Makes the relative paths of templates and images start at `folder`. */
void document_anchor(json_t *document, const char *folder);
/* The value of `lima.template` if that is a path, or NULL. Borrowed. */
const char *document_template_file(const json_t *document);
/* How many entries its `network.allow` has. */
size_t document_allowed_count(const json_t *document);
/* Whether a project's document lets its VM do nothing that the `usual` plan does not. */
bool document_is_harmless(const json_t *document, const struct plan *usual);
