/*
 * The values of secrets. Those from a variable or a command are only ever in yardd's memory. A
 * client supplies them, since it has the user's variables and terminal; failing that, yardd tries
 * by itself. Any thread but the loop's.
 */
#pragma once

#include "model/secret.h"
#include "model/share.h"

enum values_effort {
    VALUES_AT_HAND, /* it never runs a command */
    VALUES_ANY_WAY,
};

/* Gives the secret its value. Its file must lie in none of the `shares`, which may be NULL. */
int values_fill(struct secret *secret, enum values_effort effort, const struct share_list *shares,
                struct error *error);
void values_hold(const struct secret *secret);
void values_forget(const char *name);
