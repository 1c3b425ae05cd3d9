/* Settles an apply or undo that was broken off. It blocks. */
#pragma once

#include "common/os/task.h"
#include "model/project.h"

/* Does nothing if the project has none. A failure is a notice, and the next diff tries again. */
void review_recover(const struct project *project, const struct task *task);
