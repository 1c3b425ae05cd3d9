/* What in a repository deserves the user's attention. Every call blocks. */
#pragma once

#include "store/project.h"

/* Takes the repository's git settings as the user's own. Unless `again`, only the first time. */
void warnings_accept_git(const struct project *project, bool again);
/* The settings that run a program and were not there then. */
json_t *warnings_git(const struct project *project);
/* Files near the top of the project that look like secrets. */
json_t *warnings_secrets(const struct project *project);
