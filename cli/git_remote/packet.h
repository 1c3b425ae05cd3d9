/* The packets of git's protocol: four hex digits for the length, and a line. Every call blocks. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

#define PACKET_FLUSH "0000"

void packet_put(struct buffer *output, const char *line);
/*
 * Reads one packet, and nothing past it. `line` gets its text up to the first NUL or line break,
 * or NULL for a flush. Caller frees.
 */
int packet_read(int fd, char **line, struct error *error);
