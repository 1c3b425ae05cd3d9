/* Carries out one request to the Dockerfile frontend with `podman build`. */
#pragma once

#include "guest/builder/solve/outputs.h"

struct solve_request {
    json_t *attributes;   /* the frontend's options */
    const json_t *inputs; /* "docker-image://ID" for each bake target that is a context */
    const struct outputs *outputs;
};

/* Gives the image's ID, with its "sha256:", or NULL. The caller frees it. Blocks. */
char *solve_run(const struct job *job, const struct solve_request *request, struct error *error);
