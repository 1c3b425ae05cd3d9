/* The first yard.yaml of a project. */
#pragma once

#include "daemon/init/survey.h"

/* Its text, which proposes what the survey found; or NULL. Blocks. Caller frees. */
char *starter_text(const struct survey *survey, struct error *error);
/* Adds the proposed hosts that the VM can reach only once the user has approved the file. */
void starter_list_private(const struct survey *survey, struct text_list *rules);
/* Fails if the folder has a yard.yaml. Blocks. */
int starter_write(const char *folder, const char *text, struct error *error);
