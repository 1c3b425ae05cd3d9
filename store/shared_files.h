/*
 * A share that is a single file stays with the file that was there at the VM's start, even when an
 * editor has since renamed another over it. This tells when that has happened. Every call blocks.
 */
#pragma once

#include "model/project.h"
#include "model/share.h"

/* Notes which files these are now. Call it when a project's VM is given its shares. */
int shared_files_note(const struct project *project, const struct share_list *shares,
                      struct error *error);
/* Adds a warning if the share is such a file, and has been replaced or deleted since. */
void shared_files_warn(const struct project *project, const struct share *share,
                       struct text_list *warnings);
/* The same for each of them. */
void shared_files_warn_all(const struct project *project, const struct share_list *shares,
                           struct text_list *warnings);
