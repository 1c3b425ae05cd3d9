/*
 * While there is an authority, /usr/bin/crun is the script crun-front, which hands `create`,
 * `start` and `exec` to the agent's program. That is the one place which containers, health checks
 * and build steps all pass. crun gets changed copies of podman's files, so podman learns nothing
 * that it could show or commit.
 */
#pragma once

#include "common/error.h"

/* As in the script. */
#define RUNTIME_FRONT_OPTION "--before-crun"

/* Each blocks, and does nothing if it is so already. */
int runtime_front_install(struct error *error);
int runtime_front_remove(struct error *error);

/* Becomes crun, or gives an exit status. `arguments` begins with the option above. */
int runtime_front_main(char **arguments);
