/* Starts other programs in the root folder, always from an argument vector. Every call blocks. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "common/buffer.h"
#include "common/os/task.h"

enum {
    PROGRAM_PASSED_LIMIT = 4
};

struct program {
    const char *const *arguments; /* the first is looked up on the task's PATH */
    char *const *environment;     /* NULL for the task's */
    int timeout_ms;               /* 0 for none */
    bool patient;                 /* the time-out stretches while it works; see patience.h */
    struct buffer *output;        /* gets the last 64 KiB of what it prints; may be NULL */
    struct buffer *answer;        /* if set, takes its standard output, apart from the rest */
    const int *passed;            /* these become its descriptors 3, 4 and so on */
    size_t passed_count;
    /* Sees each line that it prints. May be NULL. */
    void (*line)(const struct task *task, const char *text);
    bool redraws; /* a carriage return ends a line too */
};

#define PROGRAM_ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Looks on the task's PATH, then in the sbin folders. Gives NULL if absent. Caller frees. */
char *program_find(const struct task *task, const char *name);
/* Runs it to its end. Any status but 0 is a failure that quotes its last lines. */
int program_run(const struct program *program, const struct task *task, struct error *error);
/* The same, with `input` as its standard input and `answer` as its standard output. */
int program_run_on_files(const struct program *program, FILE *input, FILE *answer,
                         const struct task *task, struct error *error);
/*
 * Starts it in a session of its own, to outlive the caller. What it prints is appended to `log`.
 * Gives a process handle.
 */
int program_detach(const struct program *program, const char *log, const struct task *task,
                   struct error *error);
/* Adds the end of a program's output to the error's message. */
int program_quote(struct error *error, const char *output);
