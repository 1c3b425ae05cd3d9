/* What yard-egress gives up before it reads its first byte. None of it can be undone. */
#pragma once

#include "common/error.h"

enum confinement_role {
    /* It can use the descriptors that it is given, and make TCP and UDP connections. */
    CONFINEMENT_FILTER,
    /* It can also read files, reach local services and start threads, as name services must. */
    CONFINEMENT_RESOLVER,
    /* It can use the files of one folder, start threads and make socket pairs, but no socket. */
    CONFINEMENT_CACHE,
};

/* For `yard status`: what holds once CONFINEMENT_FILTER has been entered. */
#define CONFINEMENT_WORDS "seccomp no-new-privileges no-files no-local-sockets not-dumpable"

/*
 * Closes every descriptor from `first_closed` on, and confines the whole process. A call that is
 * not permitted fails with EPERM. It must come before the loop is opened, which might otherwise
 * make an io_uring, whose operations seccomp does not see.
 */
int confinement_enter(enum confinement_role role, int first_closed, struct error *error);
/* Enters CONFINEMENT_CACHE, for that open folder. It takes Landlock, and one thread so far. */
int confinement_enter_folder(int folder, struct error *error);
