/* What becomes of a built image: its names, a push, or files for the client. */
#pragma once

#include "guest/builder/solve/job.h"

enum output_type {
    OUTPUT_IMAGE,
    OUTPUT_FOLDER,
    OUTPUT_TAR,
    OUTPUT_DOCKER_ARCHIVE,
    OUTPUT_OCI_ARCHIVE,
};

struct output {
    enum output_type type;
    struct text_list names; /* complete ones */
    bool push, insecure;
};

/* A zeroed struct has none. */
struct outputs {
    struct output *items;
    size_t count;
};

/* Refuses, with the reason, an output that cannot be made. */
int outputs_add(struct outputs *outputs, const char *type, json_t *attributes, struct error *error);
void outputs_free(struct outputs *outputs);
/* Adds the flags with which `podman build` does its share. */
void outputs_add_flags(const struct outputs *outputs, const struct workspace *workspace,
                       struct text_list *command);
/* Does the rest, and adds to `facts` what the client writes to its --metadata-file. Blocks. */
int outputs_deliver(const struct outputs *outputs, const struct job *job, const char *image,
                    json_t *facts, struct error *error);
