/*
 * The client library as the verbs use it, with yardd's news printed as it comes, and with
 * progress shown while a request is slow.
 *
 * Ctrl-C only hangs up, and cancels nothing: the manual promises that an interrupted `yard up`
 * leaves the start running. yardd itself ends the requests that make no sense without a client.
 */
#pragma once

#include "cli/client/client.h"
#include "cli/client/suspension.h"

/* The stage of a request of which yardd has said nothing yet. */
#define YARDD_WAITING "Waiting for yardd, yard's background process"

/* Each is the function of the same name in the client library. */
json_t *yardd_call(const char *operation, json_t *fields, struct error *error);
json_t *yardd_list(const char *operation, json_t *fields, struct error *error);
json_t *yardd_open(const char *operation, json_t *fields, int *fd, struct error *error);

/*
 * For a connection that goes on after its result, and has been silent for SUSPENSION_LOOK_MS. It
 * tells the user, once each time, that yardd is suspended. The caller can then wait on, and so lose
 * nothing.
 */
void yardd_mention_suspension(int fd);
/* Waits for the next event of a subscription, and mentions a suspension meanwhile. */
json_t *yardd_next_event(int fd, struct error *error);
