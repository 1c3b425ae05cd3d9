/* Facts of one bit about a project, each an empty file among its records. Every call blocks. */
#pragma once

#include "model/project.h"

bool marks_has(const struct project *project, const char *name);
int marks_set(const struct project *project, const char *name, bool present, struct error *error);
/* Sets the mark, and gives whether it was absent. For what the user should be told only once. */
bool marks_first_time(const struct project *project, const char *name);
