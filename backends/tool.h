/* Runs the program that a backend wraps. Every call blocks, and a failure quotes the program. */
#pragma once

#include "common/json.h"
#include "common/os/program.h"

enum {
    TOOL_QUESTION_MS = 20000,
    TOOL_STOP_MS = 200000,
    TOOL_START_MS = 3600000, /* a first start downloads an image */
};

/* Gives what it prints on standard output, or NULL. Caller frees. */
char *tool_ask(const char *const *arguments, const struct task *task, struct error *error);
/* The same, as a JSON array or object. */
json_t *tool_ask_json(const char *const *arguments, const struct task *task, struct error *error);
/* Runs until the task's deadline at most, and reports what it prints as the task's details. */
int tool_do(const char *const *arguments, const struct task *task, struct error *error);
/* For an answer that makes no sense. Always gives -1. */
int tool_misheard(const char *const *arguments, const char *answer, struct error *error);
/* The first number in a version such as "podman version 5.4.2"; 0 if there is none. */
unsigned tool_major_version(const char *text);
