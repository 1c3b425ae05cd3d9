/*
 * podman takes a second to start under emulation, most of it before it first looks at its storage.
 * A template holds it at that point, so that a clone can give it any data disk and let it go on.
 *
 * The last thing that podman opens before its storage is its list of remote connections. The
 * service is told to look for that in a file on which the agent holds a lease, so the open waits.
 */
#pragma once

#include "common/text_list.h"
#include "guest/call_function.h"

/* Starts the service up to that point, and empties the caches. The data disk must be closed. */
call_function engine_park;
/* {reconfigured}: lets it go on, or start afresh if its settings are not the template's. */
call_function engine_release;
/* Starts the containers that should come back, and does not wait for that. */
call_function engine_resume_containers;
/* Whether the home folder has settings for podman. */
bool engine_has_user_settings(void);
/* Adds the pids of the service itself, which may be one or two processes. */
void engine_list_processes(struct text_list *pids);
