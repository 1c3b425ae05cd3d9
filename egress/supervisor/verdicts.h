/*
 * Gathers what was allowed and refused, and sends it to yardd's egress log in batches. So however
 * fast a guest asks, few messages stand between yardd and the answers that it waits for.
 */
#pragma once

#include "model/policy.h"

/* Port 0 stands for a look-up. */
void verdicts_note(const struct endpoint *endpoint, enum policy_verdict verdict);
/* The same with the address, by which yardd can tell what other rules would make of it. */
void verdicts_note_at(const struct endpoint *endpoint, const struct judged_address *judged,
                      enum policy_verdict verdict);
/* Sends all that has been noted, now. */
void verdicts_flush(void);
