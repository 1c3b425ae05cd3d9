/* Gives podman the secrets and SSH agents that a Dockerfile asks for and the client has. */
#pragma once

#include "guest/builder/dockerfile/translation.h"
#include "guest/builder/solve/job.h"

/* Adds podman's flags. The agents stay within reach until the event `stop` happens. Blocks. */
int secrets_offer(const struct job *job, const struct translation *translation, int stop,
                  struct text_list *command, struct error *error);
