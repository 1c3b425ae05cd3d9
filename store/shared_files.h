/*
 * A share stays with the file or folder that was at its path at the VM's start, even when an editor
 * has since renamed another file over it, or the repo has been cloned anew. This tells when that
 * has happened. Every call blocks.
 */
#pragma once

#include "model/project.h"
#include "model/share.h"

/* Notes which these are now. Call it when a project's VM is given its shares. */
int shared_files_note(const struct project *project, const struct share_list *shares,
                      struct error *error);
/* Adds a warning if the share has been replaced or deleted since. */
void shared_files_warn(const struct project *project, const struct share *share,
                       struct text_list *warnings);
/* The same for each of them. */
void shared_files_warn_all(const struct project *project, const struct share_list *shares,
                           struct text_list *warnings);
/* Fails if that has happened to a folder, which leaves the VM of no use. */
int shared_files_check_folders(const struct project *project, const struct share_list *shares,
                               struct error *error);
