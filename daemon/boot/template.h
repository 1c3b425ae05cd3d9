/* Templates: saved, warmed-up VMs from which others start at once. Every call blocks. */
#pragma once

#include "daemon/boot/boot_assets.h"

/* Its name in the cache. Caller frees. */
char *template_key(const struct plan *plan, const struct boot_assets *assets, struct error *error);
/* Whether there is none with that key, though the same system has been used at another size. */
bool template_lacks_only_size(const char *key, const struct task *task);
/* Gives its folder, making it if need be. `key` is template_key's for these. Caller frees. */
char *template_obtain(const struct job *job, const struct boot_assets *assets, const char *key,
                      struct error *error);
/* One that did not load is made again. If that one fails too, this yardd stops trying. */
void template_note_load(const char *folder, bool loaded);
/* Before one is made: whether this yardd has stopped trying, and whether the cache has room. */
int template_check_failures(const char *key, struct error *error);
int template_check_room(const char *draft, struct error *error);
