/* Files that yardd puts in the guest. */
#pragma once

#include "guest/call_function.h"

/*
 * {files: [{path, private, needs, with_variables, and one of link, text or append}]}. With none of
 * those three, the file is removed. An entry is skipped if the path in its `needs` does not exist.
 * With `with_variables`, the text's last line gets those of the authority, as NAME=VALUE words.
 */
call_function files_write;
/* {paths}. Gives {missing}. */
call_function files_exist;

/* Makes a folder and its parents, and lets the user pass through each. Blocks. */
int files_make_passable(const char *folder, struct error *error);
