/* Notices new git settings that would run a program on the host. Every call blocks. */
#pragma once

#include "common/text_list.h"
#include "model/project.h"

/*
 * Takes the repository's git settings as the user's own. Unless `again`, only the first time.
 * This and the next fail if the record of those settings is newer or damaged, and keep it.
 */
int warnings_accept_git(const struct project *project, bool again, struct error *error);
/* Adds the settings that run a program and were not there then. */
int warnings_git(const struct project *project, struct text_list *gained, struct error *error);
