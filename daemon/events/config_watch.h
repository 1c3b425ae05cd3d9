/* Notices when a project's yard.yaml is edited, made or removed. Loop thread only. */
#pragma once

#include "store/project.h"

/* A burst of edits makes one call. */
typedef void config_watch_handler(const struct project *project);

/* Watches these projects from now on, and no others. A workspace has no config of its own. */
void config_watch_follow(const struct project_list *projects, config_watch_handler *edited);
void config_watch_end_all(void);
