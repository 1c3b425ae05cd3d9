/* Opens the user's browser. */
#pragma once

/*
 * Every user can read a process's arguments, and the address holds the token. So the browser is
 * given a private file that leads there. Gives that file's path, for the caller to remove and free,
 * or NULL after a notice.
 */
char *browser_open(const char *address);
