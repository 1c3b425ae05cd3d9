/* Splits a Dockerfile into instructions. What they mean is left to podman. */
#pragma once

#include "common/buffer.h"
#include "common/text_list.h"

#define AUTO_DOCKERFILE __attribute__((cleanup(dockerfile_free)))

struct instruction {
    size_t line;
    char *written; /* as one line */
    char *keyword; /* in capitals */
    struct text_list flags;
    char *arguments;
    struct buffer heredocs; /* their lines as written, with those that end them */
};

/* A zeroed struct is empty. */
struct dockerfile {
    char escape;
    bool wants_checks; /* a directive asks for lint findings to fail the build */
    struct instruction *instructions;
    size_t count;
};

/* Refuses a `# syntax=` line that names another language. */
int dockerfile_parse(const char *text, struct dockerfile *dockerfile, struct error *error);
void dockerfile_free(struct dockerfile *dockerfile);
/* Whether an image is some version of Docker's own frontend. */
int dockerfile_check_syntax(const char *image, struct error *error);
/* Adds the patterns of a .dockerignore. */
void dockerfile_parse_ignored(const char *text, struct text_list *patterns);
