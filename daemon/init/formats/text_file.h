#pragma once

#include "common/error.h"

/*
 * Reads an open regular file of at most `limit` bytes. The text has plain line ends and no byte
 * order mark, and of UTF-16 it keeps what is ASCII. Blocks. Caller frees.
 */
char *text_file_read(int fd, size_t limit, struct error *error);
