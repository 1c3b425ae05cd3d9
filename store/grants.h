/* The file that keeps a project's grants. Every call blocks. */
#pragma once

#include "model/grant.h"
#include "store/project.h"

/* Fills an empty list with those that have not ended. */
int grants_read(const struct project *project, struct grant_list *grants, struct error *error);
/* Whoever changes the file holds the lock of the project's live policy. */
int grants_write(const struct project *project, const struct grant_list *grants,
                 struct error *error);
