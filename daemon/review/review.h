/* Runs yard-review, which copies, compares and applies files. It blocks. */
#pragma once

#include "common/json.h"
#include "common/os/task.h"
#include "model/project.h"

/*
 * Takes `request` over. Gives the result, which the caller owns, or NULL. The sentences in the
 * answer's `notices` go to the task and the log instead.
 */
json_t *review_run(const char *action, json_t *request, const struct task *task,
                   struct error *error);

/* The journal that a project and its workspaces share, for the field `journal`. Caller frees. */
char *review_journal(const struct project *project);
