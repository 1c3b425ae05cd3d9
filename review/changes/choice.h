/* Which changes the user's paths choose. It touches no file. */
#pragma once

#include "review/changes/change.h"
#include "review/request.h"

void choice_mark_all(struct change_list *changes);
/*
 * Sets `is_chosen` for each change at or below one of the request's paths, and for what those need:
 * the other end of a rename, and the removal of what is in their way. No path chooses all.
 */
int choice_mark(const struct review_request *request, struct change_list *changes,
                struct error *error);
/* Fails if a chosen change is a conflict, or if a path names one that is refused. */
int choice_check_writable(const struct review_request *request, const struct change_list *changes,
                          struct error *error);
/* If the request is exact, fails for a marked change that no path of its own has named. */
int choice_check_exact(const struct review_request *request, const struct change_list *changes,
                       struct error *error);
