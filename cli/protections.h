/* What `up`, `box` and `run` do about a protection that the config asks for and the VM lacks. */
#pragma once

#include "cli/verbs.h"

#define PROTECTIONS_STRICT_OPTION                                                                  \
    {"strict", 0, NULL, "Fail if a protection that yard.yaml asks for is not in force"}

/* The steps that a verb can offer to take. */
enum protections_step {
    PROTECTIONS_TRUST = 1 << 0,
    PROTECTIONS_RESTART = 1 << 1,
};

/*
 * If a person typed the command, says what is not in force, offers the steps that apply it, and
 * asks before going on without it. A script is never asked; yardd's notices tell it.
 */
int protections_offer(unsigned steps, struct error *error);
/* Adds the field `strict` to a request's, if the option or YARD_STRICT says so. Gives `fields`. */
json_t *protections_demand(const struct invocation *invocation, json_t *fields);
/* Fails if that was demanded, and the result is from a yardd too old to know of it. */
int protections_confirm(const struct invocation *invocation, const json_t *result,
                        struct error *error);
