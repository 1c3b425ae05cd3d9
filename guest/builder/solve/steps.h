/* Reads what `podman build` prints, and turns it into steps and a reason for failing. */
#pragma once

#include "guest/builder/dockerfile/translation.h"
#include "guest/builder/solve/progress.h"

/* Set the first two, and leave the rest zeroed. */
struct steps {
    struct progress *progress;
    const struct translation *translation;

    char *instruction;     /* the current one, as the user wrote it */
    struct buffer failure; /* from podman's last "Error:" on */
    bool committing;
    /* A base image's ONBUILD has added a step whose needs the translation does not know. */
    bool inherited_files, inherited_secrets;
};

void steps_read_line(struct steps *steps, const char *line);
/* Puts podman's own reason, if it gave one, in place of the error's message. */
int steps_explain(const struct steps *steps, struct error *error);
void steps_free(struct steps *steps);
