/* One command of a session: described piece by piece, then started. Its calls may block. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/text_list.h"

/* Where commands run, apart from the agent. Rootless podman may move itself on from there. */
#define COMMAND_CGROUP "/sys/fs/cgroup/user.slice/user-1000.slice/user@1000.service/box"

struct command {
    struct text_list arguments, variables;
    char *folder;
    uint32_t size;
    pid_t pid;
    int handle;
    /* Non-blocking. With a terminal, the first two are its master and there is no third. */
    int input, output, errors;
};

/* clang-format off */
#define COMMAND_EMPTY {.handle = -1, .input = -1, .output = -1, .errors = -1}
/* clang-format on */

/* Whether any command runs, or anything that one has left behind. */
bool command_any_runs(void);

void command_add_argument(struct command *command, const char *text, size_t length);
void command_add_variable(struct command *command, const char *text, size_t length);
void command_set_folder(struct command *command, const char *text, size_t length);
void command_resize(struct command *command, uint32_t size);
/* `flags` are session_flag bits. With no arguments, it starts a login shell. */
int command_start(struct command *command, uint32_t flags, struct error *error);
void command_signal(const struct command *command, int number);
/* Waits, and gives the status as a shell would. */
int command_reap(struct command *command);
/* Hangs up on a command that still runs, and waits for it. */
void command_free(struct command *command);
