/* Turns a job's VM on and off, whether it is a project's or a builder. Every call blocks. */
#pragma once

#include "daemon/job/job.h"

/* What the job's VM should be. `boot` and `firewall` may be NULL, and are borrowed. */
struct backend_spec power_spec(const struct job *job, const struct backend_boot *boot,
                               const struct backend_firewall *firewall);
/*
 * Creates the VM unless it `exists`, starts it, connects, and waits for its agent if it has one.
 * The job's task then needs the VM. One that fails is left for the caller to turn off.
 */
int power_on(struct job *job, const struct backend_spec *spec, bool exists, struct error *error);
/* Hangs up and stops the VM at once, for another try. */
int power_reset(struct job *job, struct error *error);
/* The same for good: its egress process ends too. */
int power_off(struct job *job, struct error *error);
