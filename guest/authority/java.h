/*
 * The trust stores of the JDKs below the calling process's root. No variable names a store without
 * making Java print a line about it, so it is better to reach the JDK's own. All block.
 */
#pragma once

#include "common/text_list.h"

/* Adds the real path of each, first that of JAVA_HOME. */
void java_find_stores(const struct text_list *environment, struct text_list *stores);
/* Whether a copy can be mounted over each of them, and there is at least one. */
bool java_can_cover(const struct text_list *stores);
/* Mounts a writable copy over the store unless it has one, and puts the authority in that. */
int java_cover(const char *store, const char *authority, struct error *error);
/* Puts the authority in the file itself, or takes it out. False if it is not JKS. */
bool java_edit(const char *store, const char *authority);
/* Writes TRUST_KEYSTORE, with the roots of the first store that can be read, or else `roots`. */
int java_put_keystore(const struct text_list *stores, const char *roots, const char *authority,
                      struct error *error);
