/* The file that makes a folder of records a workspace's: {parent, workspace, created, from}. */
#pragma once

#include "model/project.h"

/* `record` gets NULL if the id is no workspace's, or its record is damaged. Both block. */
int workspace_record_read(const char *id, json_t **record, struct error *error);
/* `snapshot` is the one that it starts from, or "". */
int workspace_record_write(const char *folder, const struct project *workspace,
                           const char *snapshot, struct error *error);
