/*
 * Gives a container the authority. A child process does the work from inside the container's root,
 * as its root user. So it sees the volumes too, and no link in an image leads out. All block.
 */
#pragma once

#include "common/text_list.h"

/* Before it exists: sets the variables of its first process. `root` is the image's folder. */
void container_trust_plan(const char *id, const char *root, const char *folder,
                          struct text_list *environment);
/*
 * Writes or renews the files of a container that crun has created. `states` is crun's folder of
 * containers. A failure's reason goes to standard error.
 */
void container_trust_install(const char *states, const char *id, const char *authority);
/* The same for a further process, whose variables it sets if all went well. It prints nothing. */
bool container_trust_join(const char *states, const char *id, const char *authority,
                          const char *folder, struct text_list *environment);
