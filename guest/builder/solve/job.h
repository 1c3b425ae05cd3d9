/* What each part of one build works with. All of it is borrowed. */
#pragma once

#include "guest/builder/solve/progress.h"
#include "guest/builder/solve/workspace.h"

struct job {
    struct grpc_connection *session;
    struct progress *progress;
    struct workspace *workspace;
    const struct task *task; /* its details go to the current step, and its notices are warnings */
};

/* A task that reports to `progress`, and is cancelled when `call` ends. */
struct task job_task(struct progress *progress, const struct grpc_call *call);
/* Runs a program to its end. What it prints goes to the current step. */
int job_run(const struct job *job, const char *const *arguments, struct error *error);
/* Adds podman's flag for the client's logins to the registries of `images`, if it has any. */
int job_add_logins(const struct job *job, const struct text_list *images, struct text_list *command,
                   struct error *error);
