/* Reads a repository's own files. It never runs git there, and follows no link. Blocks. */
#pragma once

#include "common/json.h"
#include "common/os/task.h"

/* The git folder outside the project that a linked worktree needs, or NULL. Caller frees. */
char *git_shared_folder(const char *project);
/* The settings in a git config that make git run a program, as "section.key = value". */
json_t *git_program_settings(const char *config_text);
/* Those of the project's repository, and anything else there that sends git elsewhere. */
json_t *git_risks(const char *project);
/* A git config for a VM, with the name and email that the user's git reports. Caller frees. */
char *git_identity(const struct task *task);
