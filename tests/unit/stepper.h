/*
 * Kills or races a piece of work at any of its steps. A child runs it under ptrace, and a step is a
 * system call whose effect others can see. The work gives 0 or -1.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Gives the child, which is held before that step, or 0 if the work ends sooner. */
pid_t stepper_hold_at(int (*work)(void), int step);
/* Gives false if the work ends sooner. */
bool stepper_kill_at(int (*work)(void), int step);
/* Lets a held child run to its end. Gives whether its work succeeded. */
bool stepper_release(pid_t child);
